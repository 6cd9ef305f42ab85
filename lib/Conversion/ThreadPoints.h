/// How many neighbouring points of a row a GPU thread takes, so that its accesses are wide.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// A power of two.
int64_t choosePointsPerThread(array::GridOp grid);

/// Whether a grid of one axis, without loops, has adds that go to shared memory.
bool isTalliedLine(array::GridOp grid);

} // namespace kernelc
