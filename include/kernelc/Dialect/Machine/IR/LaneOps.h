/// The ops and marks of the machine dialect that only the CPU has.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/LaneOps.h.inc"

namespace kernelc::machine {

constexpr int64_t cacheLineBytes = 64;

/// On a kernel and its function: its rows are to run in bands, a few columns at a time.
constexpr llvm::StringLiteral bandsMark = "machine.bands";
/// On a kernel and its function: its rows are mostly launched as one.
constexpr llvm::StringLiteral joinedRowsMark = "machine.joined_rows";
/// On a loop over all the points of a short row, which stands in one over rows: all its steps are to be masked.
constexpr llvm::StringLiteral shortRowMark = "machine.short_row";
/// In its place, on such a loop in a small grid: each step is to run in all rows before the next does.
constexpr llvm::StringLiteral smallGridMark = "machine.small_grid";
/// On the loop over the strips of a product's columns, which stands in that over its blocks of rows.
constexpr llvm::StringLiteral productStripsMark = "machine.product_strips";
/// On a function: its last argument says whether the launch is too large for the caches.
constexpr llvm::StringLiteral streamsMark = "machine.streams";

/// Whether it is on the second side of a branch with the `interiorMark`.
inline bool isForRowEnds(mlir::Operation *op) {
  mlir::Operation *branch = enclosingLoop(op, interiorMark);
  return branch && branch->getRegion(1).isAncestor(op->getParentRegion());
}

} // namespace kernelc::machine
