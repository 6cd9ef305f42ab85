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
/// On a kernel and its function: it does what the one with the `gatherMark` has left of the fast variant's work.
constexpr llvm::StringLiteral restMark = "machine.rest";
/// On a loop over all the points of a short row, which stands in one over rows. The row is longer than a register by at
/// least one point, and by the reach of its shifts, which is at most half a register.
constexpr llvm::StringLiteral shortRowMark = "machine.short_row";
/// In its place, where the row may be shorter: each step is to be masked, and to run in all rows before the next does.
constexpr llvm::StringLiteral narrowRowMark = "machine.narrow_row";
/// On the comparison that tells whether a stencil with such rows is too large for the caches.
constexpr llvm::StringLiteral largeGridMark = "machine.large_grid";
/// On the loop over the strips of a product's columns, which stands in that over its blocks of rows.
constexpr llvm::StringLiteral productStripsMark = "machine.product_strips";
/// On a function: its last argument says whether the launch is too large for the caches.
constexpr llvm::StringLiteral streamsMark = "machine.streams";

inline bool isOnSecondSide(mlir::Operation *op, llvm::StringRef branchMark) {
  mlir::Operation *branch = enclosingLoop(op, branchMark);
  return branch && branch->getRegion(1).isAncestor(op->getParentRegion());
}

inline bool isForRowEnds(mlir::Operation *op) { return isOnSecondSide(op, interiorMark); }

/// How far the tests and clamps that are marked with a shift look along a row.
struct Reach {
  int64_t back = 0, ahead = 0;
};

inline Reach reachOfShifts(mlir::Operation *scope) {
  Reach reach;
  scope->walk([&](mlir::Operation *op) {
    if (auto shift = op->getAttrOfType<mlir::IntegerAttr>(shiftMark))
      reach = {std::max(reach.back, -shift.getInt()), std::max(reach.ahead, shift.getInt())};
  });
  return reach;
}

/// Without the bodies for the ends of a row and for the outer rows, which are there so that the rest can be lean.
inline int64_t sizeOfInterior(mlir::Operation *scope) {
  int64_t size = 0;
  scope->walk([&](mlir::Operation *op) { size += !isForRowEnds(op) && !isOnSecondSide(op, innerRowsMark); });
  return size;
}

} // namespace kernelc::machine
