/// How much of a grid a GPU thread takes, and how threads are grouped.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

namespace kernelc {

struct ThreadShare {
  /// Neighbours along the row.
  int64_t points = 1;
  /// The rows along each axis but the last. Empty for a single row.
  llvm::SmallVector<int64_t> brick;
  /// What takes the brick's place, at one point a row, where the arrays are not aligned.
  llvm::SmallVector<int64_t> column;
};

/// Also gives the function its block, and what else its launch is to know.
ThreadShare shareOutGrid(machine::FuncOp function, array::GridOp grid);

} // namespace kernelc
