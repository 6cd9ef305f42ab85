/// A row of more than a register's points as a first step, a loop and a last step, all of them whole.
///
/// Only the first and the last step meet a border, and they do so alike in every row, which makes their masks
/// invariant. They overlap their neighbours where the row is no multiple of the lanes.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Builds the steps ahead of `points`, which has the `shortRowMark` and is left for the caller to erase.
void buildWholeSteps(mlir::scf::ForOp points, int64_t lanes);

} // namespace kernelc::machine
