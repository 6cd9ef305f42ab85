/// Where a row or the whole grid takes the minimum or maximum into one element, a GPU thread keeps its own in a
/// register, and makes one atomic at the end.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Gives such atomics their `sharing`.
void findSharedExtremes(array::GridOp grid);

} // namespace kernelc
