/// How far apart the grid points that add to one element can be.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Points that lie farther apart than this along the grid's first axis never reach one element through `accesses`,
/// which are all of one array. None if no such distance is known.
std::optional<unsigned> reachAlongFirstAxis(array::GridOp grid, llvm::ArrayRef<array::AccessOpInterface> accesses);

/// The same for a stencil that clamps or wraps its index: it holds but for that many points at either end of the axis,
/// which may reach anywhere.
std::optional<unsigned> innerReachAlongFirstAxis(array::GridOp grid, llvm::ArrayRef<array::AccessOpInterface> accesses);

} // namespace kernelc
