/// How many rows of a grid one GPU thread takes.
///
/// Where neighbouring rows add to the same elements, as in the gradient of a stencil, a thread that takes a brick of
/// them sums in registers what they share, and makes fewer atomics. Where they read the same elements, it loads and
/// converts those once.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

namespace kernelc {

/// In ops, of all the copies of a body that jamming makes.
constexpr int64_t maxJammedSize = 2400;

/// A power of two for each axis but the last, given the `points` that a thread takes along that. Empty if one row is as
/// good. Where there are several points, all loops have a few constant trips.
llvm::SmallVector<int64_t> chooseBrick(array::GridOp grid, int64_t points);

/// A brick of `rows` along y, or along z if they then have loads in common. Empty unless the grid has two or three
/// axes.
llvm::SmallVector<int64_t> chooseColumn(array::GridOp grid, int64_t rows);

/// Whether a point reads several rows of one array.
bool readsOtherRows(array::GridOp grid);
/// Whether some of those are in different planes of a grid with three axes.
bool readsOtherPlanes(array::GridOp grid);

/// Of a load in a filter's loops.
int64_t timesRun(machine::LoadOp load);

/// Of an argument.
bool isOnlyAddedTo(mlir::Value base);

/// Whether it has a sum along a row, which needs a thread to stay in that row.
bool sumsRows(array::GridOp grid);

} // namespace kernelc
