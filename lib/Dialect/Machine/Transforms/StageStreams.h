/// Reading through shared memory what all threads of a warp read in order.
#pragma once

#include "mlir/IR/Region.h"

namespace kernelc::machine {

/// Splits unrolled loops into chunks, each of which starts with a `machine.stage` of what its wide loads will read.
/// Shared memory hands one value to a whole warp more quickly than the cache does.
void stageStreams(mlir::Region &aligned);

} // namespace kernelc::machine
