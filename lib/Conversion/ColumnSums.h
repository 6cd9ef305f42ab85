/// Where all rows of a grid add to the same elements, as for the gradient of a bias, a GPU thread goes down its columns
/// and sums them in registers.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Marks such adds, and tells whether there are any.
bool markColumnSums(array::GridOp grid);

} // namespace kernelc
