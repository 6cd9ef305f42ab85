/// How many rows of a grid one GPU thread takes.
///
/// Where neighbouring rows add to the same elements, as in the gradient of a stencil, a thread that takes a brick of
/// them sums in registers what they share, and makes fewer atomics.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// A power of two for each axis but the last, with a product of at most `maxRows`. Empty if one row is as good.
llvm::SmallVector<int64_t> chooseBrick(array::GridOp grid, int64_t maxRows);

} // namespace kernelc
