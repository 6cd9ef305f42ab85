/// Loads at a clamped, wrapped or mirrored index, without a gather.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// In the body for the ends of a row: where an index is one of a few that are each uniform or strided, a branch takes
/// the place of the choice, with a load on each side.
void branchOverChosenLoads(mlir::scf::ForOp points);

} // namespace kernelc::machine
