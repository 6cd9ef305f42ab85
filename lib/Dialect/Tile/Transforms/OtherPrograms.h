/// What a tile program can work out about the loop of another, from the grid indices of that.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// What the values follow from, besides the loop's counter. Null ones are passed over.
Values inputsOf(mlir::ValueRange values, mlir::scf::ForOp loop);

/// The other program runs their ops too, so even a division or a load is safe.
bool areKnownOfOthers(mlir::ValueRange integers, array::GridOp grid);

bool areTheSameInAll(mlir::ValueRange integers, array::GridOp grid);

} // namespace kernelc::tile
