/// Builds loops in which each thread starts at its own place in the launch, and strides by the size of the launch.
#pragma once

#include "BorderRows.h"
#include "GridLoops.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

namespace kernelc {

class ThreadLoops {
public:
  using Value = mlir::Value;

  ThreadLoops(array::GridOp grid, mlir::Type counterType, const BorderRows *borderRows = nullptr,
              mlir::ValueRange band = {})
      : grid(grid), borderRows(borderRows), builder(grid), counterType(counterType),
        threadsPerPoint(grid->getParentOfType<machine::FuncOp>().getThreadsPerPoint().value_or(1)), band(band) {}

  void build(int64_t pointsPerThread, bool alignsStores = false, int64_t spacedPoints = 1);

  /// A thread stays at its place in the row while it goes through the rows, so that it can sum down its columns.
  void buildColumns(int64_t pointsPerThread);

  /// What becomes of a brick that an end of the grid cuts short.
  enum class BrickEnds : uint8_t {
    /// Its thread runs its points one after another.
    Serial,
    /// Several threads run them, side by side.
    Spread,
    /// It moves back, and runs some points a second time.
    Overlap,
  };
  struct BrickStyle {
    BrickEnds ends = BrickEnds::Serial;
    bool goesRowByRow = false;
  };
  /// A launch has a thread for each row, and fewer along x. So the threads of a brick's rows share out the groups
  /// along x, and each takes its groups in all of those rows.
  void buildBricks(llvm::ArrayRef<int64_t> brick, int64_t groupSize, BrickStyle style);

private:
  Value counter(int64_t number) { return builder.constant(number, counterType); }

  /// All but the last.
  llvm::SmallVector<Value> enterOuterAxes();

  /// They go a point at a time.
  void branchOffBorderRows(llvm::ArrayRef<Value> row);

  /// A launch may have several threads along a dimension that the grid lacks.
  void keepFirstThreadFrom(unsigned firstUnused);

  /// Where a thread starts, and how far it goes in one trip.
  struct Walk {
    Value first;
    Value step;
  };
  Walk walkAlong(unsigned dimension);
  Value enterLoop(unsigned dimension, Value count) { return enterLoop(dimension, count, walkAlong(dimension)); }

  Value enterLoop(unsigned dimension, Value count, Walk walk);
  Value enterAxis(unsigned axis, unsigned dimension);

  /// The rows of threads that share out a brick's rows, and which of them this thread is in.
  struct Team {
    Value member;
    Value size;
  };
  /// Finds the first row of a thread's brick.
  Team enterCorner(llvm::ArrayRef<int64_t> brick, llvm::SmallVectorImpl<Value> &corner);
  /// Goes along x as if the team's rows of threads were one.
  Value enterShare(Value groups, Team team);
  /// The bounds of groups that start where the row does. The last ends where it does.
  std::pair<Value, Value> enterOverlappingGroups(int64_t size, Team team);
  /// The points of a brick's rows that are in no whole brick.
  void buildLeftovers(mlir::ValueRange corner, mlir::ValueRange lengths, Value hasAllRows, int64_t groupSize,
                      Team team);
  Value enterPoints(Value first, Value limit, bool areJammed);
  llvm::SmallVector<Value> enterRows(mlir::ValueRange corner, mlir::ValueRange lengths, bool areJammed);
  Value groupOf(Value index, int64_t size);
  Value countGroups(unsigned axis, int64_t size);

  /// From `start` on, a warp's threads take a span in which each one's points lie a warp apart, so that they need only
  /// one address for each row of an array. Returns how the threads that are left over walk the rest of the row.
  Walk buildSpans(llvm::ArrayRef<Value> row, Value start, Value count, int64_t points);
  Value countSteps(unsigned axis, int64_t groupSize);
  Value enterSteps(Value count, int64_t groupSize, Walk walk);
  Value enterGroup(unsigned axis, int64_t groupSize, Value step);
  Value enterRow(llvm::ArrayRef<Value> row, int64_t groupSize, bool alignsStores, int64_t spacedPoints);

  /// Groups start at multiples of their size, wherever the axis starts, so that indexing by it stays aligned.
  std::pair<Value, Value> boundsOfGroup(unsigned axis, int64_t size, Value group);

  array::GridOp grid;
  const BorderRows *borderRows;
  IndexBuilder builder;
  mlir::Type counterType;
  unsigned threadsPerPoint;
  /// By `kc_band_slot`. Empty if the launch has no bands.
  mlir::ValueRange band;
  bool isOutermost = true;
};

} // namespace kernelc
