/// The narrowest rows as a loop of masked steps, which takes next to no work to set up.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Builds the steps around the loop over rows that `points` stands in, so that each makes its masks once. `points` is
/// left for the caller to erase.
void buildMaskedSteps(mlir::scf::ForOp points, int64_t lanes);

} // namespace kernelc::machine
