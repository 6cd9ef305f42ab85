/// How much of a grid a GPU thread takes, and how threads are grouped.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

namespace kernelc {

struct ThreadShare {
  /// Neighbours along the row.
  int64_t points = 1;
  /// The rows along each axis but the last. Empty for a single row.
  llvm::SmallVector<int64_t> brick;
  /// What takes the brick's place where the arrays are not aligned, and its neighbours along the row.
  llvm::SmallVector<int64_t> column;
  int64_t pointsInColumn = 1;
  /// Whether its points have accesses in common. If not, it serves only in bands, to keep a warp's accesses together.
  bool sharesLoads = false;
  /// Whether a filter's range starts within a group of `points`, so that each row has some left over at its ends.
  bool spreadsEnds = false;
  /// Whether columns may overlap, which spares those at the ends of the grid a slower path.
  bool mayRepeatPoints = false;
  /// Whether a brick has so many points that its rows, if interleaved, would run short of registers.
  bool isByteFilter = false;
  /// What takes the place of `points` there, in a single row: so many, a warp apart.
  int64_t spacedPoints = 1;
  bool sumsColumns = false;
};

/// Also gives the function its block, and what else its launch is to know.
ThreadShare shareOutGrid(machine::FuncOp function, array::GridOp grid, bool hasBorderRows);

} // namespace kernelc
