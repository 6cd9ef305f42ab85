/// How far apart the grid points that add to one element can be.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Points that lie farther apart than this along the grid's first axis never reach one element through `accesses`,
/// which are all of one array. None if no such distance is known.
std::optional<unsigned> reachAlongFirstAxis(array::GridOp grid, llvm::ArrayRef<array::AccessOpInterface> accesses);

} // namespace kernelc
