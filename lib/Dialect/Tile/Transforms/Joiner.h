/// Gives the programs of a grid tiles of another extent along one side. Each then covers as much of the row of windows,
/// which need not start or end where one of those does.
#pragma once

#include "JoinableSides.h"

namespace kernelc::tile {

/// Whether the op stores or adds to an array parameter.
bool writesArgument(mlir::Operation *op);

/// The grid's axis has to be long enough for one such tile, or else to reach the side's `edge`. It ends there, if that
/// comes first.
void retile(array::GridOp grid, const JoinableSide &side, int64_t extent);

} // namespace kernelc::tile
