/// Turns one `tile.each` into the code of one thread.
#pragma once

#include "Placement.h"
#include "Products.h"

namespace kernelc::tile {

/// On a step that copies rows which are off the boundaries of wide accesses: a thread takes one element at a time.
constexpr llvm::StringLiteral narrowCopyMark = "tile.narrow_copy";

/// On an unrolled step in which no element needs another, of this step or the one before. That one is ahead by only so
/// many registers as are spare, and no barrier comes between.
constexpr llvm::StringLiteral takesTurnsMark = "tile.takes_turns";

/// Whether it is either of two such steps.
inline bool takesTurns(EachOp each) {
  return each->hasAttr(takesTurnsMark) || (each->getNextNode() && each->getNextNode()->hasAttr(takesTurnsMark));
}

/// What the steps of one program share.
struct Program {
  int64_t threads = 0;
  int64_t neighbours = 0;
  /// This thread's number among those of the program.
  mlir::Value thread;
  const Placement &placement;
  /// For each array in registers: this thread's part, with the number of the register as its last index.
  llvm::DenseMap<mlir::Value, mlir::Value> registers{};
  /// The shapes that tensor cores give.
  llvm::DenseSet<llvm::ArrayRef<int64_t>> productShapes{};

  /// Tiles of one shape have one layout in registers, so an element-wise step never moves data.
  LinearLayout layoutOf(llvm::ArrayRef<int64_t> shape) const {
    if (const LinearLayout *layout = placement.warpgroups.of(shape))
      return *layout;
    return productShapes.contains(shape) ? accumulatorLayout(shape, threads)
                                         : LinearLayout::blocked(shape, threads, neighbours);
  }
};

/// Whether the step has code of its own for each register.
bool isUnrolled(EachOp each, const LinearLayout &layout);

/// A thread for which `onlyIf` is false skips its elements.
void distribute(EachOp each, const Program &program, mlir::Value onlyIf = nullptr);

} // namespace kernelc::tile
