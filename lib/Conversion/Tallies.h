/// Adds that data scatters over a small array, as a histogram's are, go to a copy in each block's shared memory.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Marks such adds for `tally-adds`, which runs when shapes are gone.
void markTallies(array::KernelOp kernel);

} // namespace kernelc
