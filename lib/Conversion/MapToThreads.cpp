#include "BorderRows.h"
#include "Bricks.h"
#include "GridLoops.h"
#include "StoreLead.h"
#include "ThreadShare.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Conversion/Passes.h"

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_MAPTOTHREADS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

/// Builds loops in which each thread starts at its own place in the launch, and strides by the size of the launch.
class ThreadLoops {
public:
  ThreadLoops(array::GridOp grid, Type counterType, const BorderRows *borderRows = nullptr)
      : grid(grid), borderRows(borderRows), builder(grid), counterType(counterType),
        threadsPerPoint(grid->getParentOfType<machine::FuncOp>().getThreadsPerPoint().value_or(1)) {}

  void build(int64_t pointsPerThread, bool alignsStores = false, int64_t spacedPoints = 1) {
    unsigned rank = grid.getLower().size();
    if (rank < 3)
      keepFirstThreadFrom(rank);
    SmallVector<Value> indices = enterOuterAxes();
    if (borderRows)
      branchOffBorderRows(indices);
    if (rank >= 1)
      indices.push_back(enterRow(indices, pointsPerThread, alignsStores, spacedPoints));
    inlineGrid(builder, grid, indices);
  }

  /// A thread stays at its place in the row while it goes through the rows, so that it can sum down its columns.
  void buildColumns(int64_t pointsPerThread) {
    unsigned last = grid.getLower().size() - 1;
    if (last < 2)
      keepFirstThreadFrom(last + 1);
    Value count = countSteps(last, pointsPerThread);
    // The launcher puts a multiple of 32 rows between those of a thread, so that its stores stay aligned.
    Value lead =
        last == 1 && pointsPerThread == 1
            ? buildStoreLead(builder, grid, {indexAlong(builder, grid, 0, walkAlong(1).first), grid.getLower()[1]})
            : nullptr;
    Value step = enterSteps(count, pointsPerThread, walkAlong(0));
    Value x = enterGroup(last, pointsPerThread, lead ? rotateStep(builder, step, lead, count) : step);
    Block *ofColumn = builder.getBlock();
    SmallVector<Value> indices = enterOuterAxes();
    indices.push_back(x);
    (*ofColumn->getOps<scf::ForOp>().begin())->setAttr(machine::columnLoopMark, builder.getUnitAttr());
    // Without wide loads, several rows have to be in flight.
    if (pointsPerThread == 1)
      builder.getBlock()->getParentOp()->setAttr(machine::unrollMark, builder.getI32IntegerAttr(2));
    inlineGrid(builder, grid, indices);
  }

  /// A launch has a thread for each row, and fewer along x. So the threads of a brick's rows share out the groups
  /// along x, and each takes its groups in all of those rows.
  void buildBricks(ArrayRef<int64_t> brick, int64_t groupSize) {
    if (groupSize == 1)
      addInCache(grid);
    unsigned last = brick.size();
    keepFirstThreadFrom(last + 1);
    Value rowInBrick = counter(0), isWhole = builder.constant(1, builder.getI1Type());
    SmallVector<Value> corner, lengths, wholeLengths;
    for (auto [axis, rows] : llvm::enumerate(brick)) {
      Value count = countAlong(builder, grid, axis, counterType);
      Value padded = builder.roundDown(builder.createOrFold<arith::AddIOp>(count, counter(rows - 1)), rows);
      Value row = builder.named(enterLoop(last - axis, padded), "row");
      corner.push_back(builder.named(builder.roundDown(row, rows), "corner"));
      rowInBrick = builder.add(builder.multiply(rowInBrick, rows), builder.subtract(row, corner.back()));
      wholeLengths.push_back(counter(rows));
      Value left = rows == 1 ? wholeLengths.back() : builder.subtract(count, corner.back());
      lengths.push_back(builder.min(left, wholeLengths.back()));
      isWhole = builder.both(builder.compare(arith::CmpIPredicate::eq, lengths.back(), wholeLengths.back()), isWhole);
    }
    Value group = enterShare(countGroups(last, groupSize), rowInBrick, llvm::product_of(brick));
    auto [first, limit] = boundsOfGroup(last, groupSize, group);
    Value size = builder.constant(groupSize, first.getType());
    isWhole = builder.both(builder.compare(arith::CmpIPredicate::eq, builder.subtract(limit, first), size), isWhole);

    if (borderRows) {
      SmallVector<Value> nearest, furthest;
      for (auto [axis, length] : llvm::enumerate(lengths)) {
        nearest.push_back(indexAlong(builder, grid, axis, corner[axis]));
        furthest.push_back(indexAlong(builder, grid, axis, builder.add(builder.add(corner[axis], length), -1)));
      }
      for (ValueRange row : {ValueRange(nearest), ValueRange(furthest)})
        isWhole = builder.both(borderRows->buildIsInner(builder, row), isWhole);
    }

    auto branch = scf::IfOp::create(builder, isWhole, /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.elseYield());
    SmallVector<Value> indices = enterRows(corner, lengths, /*areJammed=*/false);
    indices.push_back(groupSize == 1 ? first : enterPoints(first, limit, /*areJammed=*/false));
    inlineGrid(builder,
               borderRows ? borderRows->cloneWithInnerRows(builder) : cast<array::GridOp>(builder.clone(*grid)),
               indices);

    builder.setInsertionPoint(branch.thenYield());
    Value x = groupSize == 1 ? first : enterPoints(first, builder.add(first, size), /*areJammed=*/true);
    if (groupSize > 1)
      builder.getBlock()->getParentOp()->setAttr(machine::pointLoopMark, builder.getI64IntegerAttr(groupSize));
    indices = enterRows(corner, wholeLengths, /*areJammed=*/true);
    indices.push_back(x);
    inlineGrid(builder, grid, indices);
  }

private:
  Value counter(int64_t number) { return builder.constant(number, counterType); }

  /// All but the last.
  SmallVector<Value> enterOuterAxes() {
    unsigned rank = grid.getLower().size();
    SmallVector<Value> indices;
    if (rank >= 3) {
      Value count = builder.constant(1, counterType);
      for (unsigned axis = 0; axis < rank - 2; ++axis)
        count = builder.multiply(count, countAlong(builder, grid, axis, counterType));
      indices = splitPosition(builder, grid, rank - 2, enterLoop(2, count));
    }
    if (rank >= 2)
      indices.push_back(enterAxis(rank - 2, 1));
    return indices;
  }

  /// They go a point at a time.
  void branchOffBorderRows(ArrayRef<Value> row) {
    auto branch = scf::IfOp::create(builder, borderRows->buildIsInner(builder, row), /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.elseYield());
    SmallVector<Value> indices(row);
    indices.push_back(enterAxis(row.size(), 0));
    inlineGrid(builder, borderRows->cloneGrid(builder), indices);
    builder.setInsertionPoint(branch.thenYield());
  }

  /// A launch may have several threads along a dimension that the grid lacks.
  void keepFirstThreadFrom(unsigned firstUnused) {
    Value others = builder.constant(0, counterType);
    for (unsigned dimension = firstUnused; dimension < 3; ++dimension)
      others = builder.either(machine::ThreadIndexOp::create(builder, counterType, dimension, threadsPerPoint), others);
    builder.setInsertionPoint(scf::IfOp::create(builder, builder.isZero(others)).thenYield());
  }

  /// Where a thread starts, and how far it goes in one trip.
  struct Walk {
    Value first;
    Value step;
  };

  Walk walkAlong(unsigned dimension) {
    return {machine::ThreadIndexOp::create(builder, counterType, dimension, threadsPerPoint),
            machine::ThreadCountOp::create(builder, counterType, dimension, threadsPerPoint)};
  }

  Value enterLoop(unsigned dimension, Value count) { return enterLoop(dimension, count, walkAlong(dimension)); }

  Value enterLoop(unsigned dimension, Value count, Walk walk) {
    auto loop = scf::ForOp::create(builder, walk.first, count, walk.step);
    loop.setUnsignedCmp(true);
    // Most threads make one trip, and unrolling would start with a division.
    loop->setAttr(machine::unrollMark, builder.getI32IntegerAttr(1));
    if (std::exchange(isOutermost, false))
      loop->setAttr(machine::gridLoopMark, builder.getUnitAttr());
    if (dimension == 0)
      loop->setAttr(machine::rowLoopMark, builder.getUnitAttr());
    builder.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  }

  Value enterAxis(unsigned axis, unsigned dimension) {
    return indexAlong(builder, grid, axis, enterLoop(dimension, countAlong(builder, grid, axis, counterType)));
  }

  /// Goes along x through one of `parts` stretches of the groups.
  Value enterShare(Value groups, Value part, int64_t parts) {
    Value share = builder.quotient(arith::AddIOp::create(builder, groups, counter(parts - 1)), counter(parts));
    Value first = builder.multiply(part, share);
    Value count = builder.min(builder.max(builder.subtract(groups, first), counter(0)), share);
    return builder.named(builder.add(enterLoop(0, count), first), "group");
  }

  Value enterPoints(Value first, Value limit, bool areJammed) {
    auto points = scf::ForOp::create(builder, first, limit, builder.constant(1, first.getType()));
    points->setAttr(machine::unrollMark, builder.getI32IntegerAttr(1));
    if (areJammed)
      points->setAttr(machine::pointLoopMark, builder.getUnitAttr());
    builder.setInsertionPointToStart(points.getBody());
    return points.getInductionVar();
  }

  SmallVector<Value> enterRows(ValueRange corner, ValueRange lengths, bool areJammed) {
    SmallVector<Value> indices;
    for (auto [axis, length] : llvm::enumerate(lengths)) {
      Value row = enterPoints(counter(0), length, areJammed);
      indices.push_back(indexAlong(builder, grid, axis, builder.add(corner[axis], row)));
    }
    return indices;
  }

  Value groupOf(Value index, int64_t size) {
    return builder.createOrFold<arith::ShRSIOp>(index, builder.constant(llvm::Log2_64(size), index.getType()));
  }

  Value countGroups(unsigned axis, int64_t size) {
    Value last = groupOf(builder.add(grid.getUpper()[axis], -1), size);
    return builder.cast(builder.add(builder.subtract(last, groupOf(grid.getLower()[axis], size)), 1), counterType);
  }

  /// From `start` on, a warp's threads take a span in which each one's points lie a warp apart, so that they need only
  /// one address for each row of an array. Returns how the threads that are left over walk the rest of the row.
  Walk buildSpans(ArrayRef<Value> row, Value start, Value count, int64_t points) {
    int64_t width = lanesInRow(grid);
    Value spans = builder.quotient(builder.max(builder.subtract(count, start), counter(0)), counter(points * width));
    Value threads = builder.named(builder.multiply(spans, width), "span_threads");
    Walk all = walkAlong(0);
    {
      OpBuilder::InsertionGuard guard(builder);
      Value thread = builder.named(enterLoop(0, threads, all), "thread");
      Value first = builder.add(thread, builder.multiply(builder.roundDown(thread, width), points - 1));
      first = builder.named(indexAlong(builder, grid, row.size(), builder.add(first, start)), "first");
      Value number = enterPoints(counter(0), counter(points), /*areJammed=*/false);
      builder.getBlock()->getParentOp()->setAttr(machine::spacedPointsMark, builder.getI64IntegerAttr(width));
      SmallVector<Value> indices(row);
      indices.push_back(builder.add(first, builder.cast(builder.multiply(number, width), first.getType())));
      inlineGrid(builder, cast<array::GridOp>(builder.clone(*grid)), indices);
    }
    auto isBelow = [&](Value a, Value b) { return builder.compare(arith::CmpIPredicate::ult, a, b); };
    Value busy = arith::SelectOp::create(builder, isBelow(threads, all.step), threads, counter(0));
    Value first = arith::AddIOp::create(builder, builder.multiply(threads, points), builder.subtract(all.first, busy));
    return {arith::SelectOp::create(builder, isBelow(all.first, busy), count, first), builder.subtract(all.step, busy)};
  }

  Value countSteps(unsigned axis, int64_t groupSize) {
    return groupSize == 1 ? countAlong(builder, grid, axis, counterType) : countGroups(axis, groupSize);
  }

  Value enterSteps(Value count, int64_t groupSize, Walk walk) {
    Value step = enterLoop(0, count, walk);
    if (groupSize < grid->getParentOfType<machine::FuncOp>().getPointsPerThread())
      builder.getBlock()->getParentOp()->setAttr(machine::jammedTripsMark, builder.getUnitAttr());
    return step;
  }

  Value enterGroup(unsigned axis, int64_t groupSize, Value step) {
    if (groupSize == 1)
      return indexAlong(builder, grid, axis, step);
    auto [first, limit] = boundsOfGroup(axis, groupSize, builder.named(step, "group"));
    return enterPoints(first, limit, /*areJammed=*/true);
  }

  Value enterRow(ArrayRef<Value> row, int64_t groupSize, bool alignsStores, int64_t spacedPoints) {
    Value count = countSteps(row.size(), groupSize);
    SmallVector<Value> start(row);
    start.push_back(builder.roundDown(grid.getLower().back(), groupSize));
    Value lead = alignsStores ? buildStoreLead(builder, grid, start) : nullptr;
    if (lead)
      lead = groupOf(lead, groupSize);
    Walk walk = spacedPoints > 1 ? buildSpans(row, lead ? lead : counter(0), count, spacedPoints) : walkAlong(0);
    if (spacedPoints > 1)
      addInCache(grid);
    Value step = enterSteps(count, groupSize, walk);
    return enterGroup(row.size(), groupSize, lead ? rotateStep(builder, step, lead, count) : step);
  }

  /// Groups start at multiples of their size, wherever the axis starts, so that indexing by it stays aligned.
  std::pair<Value, Value> boundsOfGroup(unsigned axis, int64_t size, Value group) {
    if (size == 1) {
      Value index = indexAlong(builder, grid, axis, group);
      return {index, builder.add(index, 1)};
    }
    Value lower = grid.getLower()[axis], last = builder.add(grid.getUpper()[axis], -1);
    Value start = builder.multiply(builder.add(builder.cast(group, lower.getType()), groupOf(lower, size)), size);
    Value end = builder.add(builder.min(builder.add(builder.named(start, "group_start"), size - 1), last), 1);
    return {builder.named(builder.max(start, lower), "first"), builder.named(end, "limit")};
  }

  array::GridOp grid;
  const BorderRows *borderRows;
  IndexBuilder builder;
  Type counterType;
  unsigned threadsPerPoint;
  bool isOutermost = true;
};

struct MapToThreads : impl::MapToThreadsBase<MapToThreads> {
  void runOnOperation() override {
    machine::FuncOp function = getOperation();
    auto grid = cast<array::GridOp>(function.getBody()->back());
    std::unique_ptr<BorderRows> borderRows = BorderRows::takeFrom(grid);
    ThreadShare share = shareOutGrid(function, grid, borderRows != nullptr);
    IndexBuilder builder(grid);
    if (!function.getFast())
      return ThreadLoops(grid, builder.getI64Type()).build(1);

    // Arrays that are packed but not aligned, such as rows of odd length, take a copy without wide accesses.
    auto branch =
        scf::IfOp::create(builder, machine::AlignedOp::create(builder, builder.getI1Type()), /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.elseYield());
    ThreadLoops unaligned(cast<array::GridOp>(builder.clone(*grid)), builder.getI32Type(), borderRows.get());
    grid->moveBefore(branch.thenYield());
    ThreadLoops aligned(grid, builder.getI32Type(), borderRows.get());
    if (share.sumsColumns) {
      unaligned.buildColumns(1);
      return aligned.buildColumns(share.points);
    }
    if (!share.brick.empty()) {
      unaligned.buildBricks(share.column, share.pointsInColumn);
      return aligned.buildBricks(share.brick, share.points);
    }
    // A single row mostly starts on a cache line, and adds are handed on between threads that are neighbours.
    bool mayStartAnywhere = grid.getLower().size() > 1 && !contains<machine::AddOp>(grid);
    unaligned.build(1, /*alignsStores=*/share.points > 1 && !sumsRows(grid), share.spacedPoints);
    aligned.build(share.points, /*alignsStores=*/share.points > 1 && mayStartAnywhere);
  }
};

} // namespace
} // namespace kernelc
