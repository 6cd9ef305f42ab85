/// A thread's inner points have neighbours on both sides, so only its outermost ones need to test for the border.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Marks the comparisons that `jam-points` may decide. A copy of one for another point must not be made afterwards.
void markBorderTests(array::GridOp grid);

} // namespace kernelc
