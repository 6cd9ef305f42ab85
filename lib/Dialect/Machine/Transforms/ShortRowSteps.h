/// A short row as a loop of masked steps, which takes next to no work to set up.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Builds the steps ahead of `points`, which has the `shortRowMark` and is left for the caller to erase. With the
/// `smallGridMark`, they go around its loop over rows.
mlir::scf::ForOp buildShortRowSteps(mlir::scf::ForOp points, int64_t lanes);

} // namespace kernelc::machine
