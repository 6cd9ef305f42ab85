#include "ThreadLoops.h"

#include "StoreLead.h"
#include "kernelc/Analysis/Size.h"

#include <kernelc/abi.h>

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kernelc {

/// The launcher covers x with a fast variant's programs, unless they hold back sums. Given a loop, NVRTC would keep
/// each element's addresses in registers for a next trip. Products are left to it, since partners share their trips.
static bool runsOneProgram(array::GridOp grid) {
  auto function = grid->getParentOfType<machine::FuncOp>();
  return function.getFast() && function.getThreadsPerPoint() &&
         !contains<machine::AddOp, machine::MmaOp, machine::WarpgroupMmaOp>(grid);
}

static void markFewTrips(scf::ForOp loop) {
  Builder builder(loop);
  loop->setAttr(machine::unrollMark, builder.getI32IntegerAttr(1));
  loop->setAttr(machine::singleCopyMark, builder.getUnitAttr());
}

void ThreadLoops::build(int64_t pointsPerThread, bool alignsStores, int64_t spacedPoints) {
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

void ThreadLoops::buildColumns(int64_t pointsPerThread) {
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

SmallVector<Value> ThreadLoops::enterOuterAxes() {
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

void ThreadLoops::branchOffBorderRows(ArrayRef<Value> row) {
  auto branch = scf::IfOp::create(builder, borderRows->buildIsInner(builder, row), /*withElseRegion=*/true);
  builder.setInsertionPoint(branch.elseYield());
  SmallVector<Value> indices(row);
  indices.push_back(enterAxis(row.size(), 0));
  inlineGrid(builder, borderRows->cloneGrid(builder), indices);
  builder.setInsertionPoint(branch.thenYield());
}

void ThreadLoops::keepFirstThreadFrom(unsigned firstUnused) {
  Value others = builder.constant(0, counterType);
  for (unsigned dimension = firstUnused; dimension < 3; ++dimension)
    others = builder.either(machine::ThreadIndexOp::create(builder, counterType, dimension, threadsPerPoint), others);
  builder.setInsertionPoint(scf::IfOp::create(builder, builder.isZero(others)).thenYield());
}

ThreadLoops::Walk ThreadLoops::walkAlong(unsigned dimension) {
  auto launchedAlong = [&](unsigned launched) -> Walk {
    return {machine::ThreadIndexOp::create(builder, counterType, launched, threadsPerPoint),
            machine::ThreadCountOp::create(builder, counterType, launched, threadsPerPoint)};
  };
  Walk walk = launchedAlong(dimension);
  if (band.empty() || dimension == 2)
    return walk;
  Value rowInBand =
      builder.named(arith::MulUIExtendedOp::create(builder, launchedAlong(0).first, band[KC_BAND_RECIPROCAL]).getHigh(),
                    "row_in_band");
  if (dimension == 0)
    return {builder.subtract(walk.first, builder.multiply(rowInBand, band[KC_BAND_WIDTH])), band[KC_BAND_WIDTH]};
  return {builder.add(builder.multiply(walk.first, band[KC_BAND_HEIGHT]), rowInBand),
          builder.multiply(walk.step, band[KC_BAND_HEIGHT])};
}

Value ThreadLoops::enterLoop(unsigned dimension, Value count, Walk walk) {
  if (dimension == 0 && runsOneProgram(grid)) {
    Value hasPoint = builder.compare(arith::CmpIPredicate::ult, walk.first, count);
    builder.setInsertionPoint(scf::IfOp::create(builder, hasPoint).thenYield());
    return walk.first;
  }
  auto loop = scf::ForOp::create(builder, walk.first, count, walk.step);
  loop.setUnsignedCmp(true);
  // Most threads make one trip, and unrolling would start with a division.
  markFewTrips(loop);
  if (std::exchange(isOutermost, false))
    loop->setAttr(machine::gridLoopMark, builder.getUnitAttr());
  if (dimension == 0)
    loop->setAttr(machine::rowLoopMark, builder.getUnitAttr());
  builder.setInsertionPointToStart(loop.getBody());
  return loop.getInductionVar();
}

Value ThreadLoops::enterAxis(unsigned axis, unsigned dimension) {
  return indexAlong(builder, grid, axis, enterLoop(dimension, countAlong(builder, grid, axis, counterType)));
}

Value ThreadLoops::enterPoints(Value first, Value limit, bool areJammed) {
  auto points = scf::ForOp::create(builder, first, limit, builder.constant(1, first.getType()));
  markFewTrips(points);
  if (areJammed)
    points->setAttr(machine::pointLoopMark, builder.getUnitAttr());
  builder.setInsertionPointToStart(points.getBody());
  return points.getInductionVar();
}

Value ThreadLoops::groupOf(Value index, int64_t size) {
  return builder.createOrFold<arith::ShRSIOp>(index, builder.constant(llvm::Log2_64(size), index.getType()));
}

Value ThreadLoops::countGroups(unsigned axis, int64_t size) {
  Value last = groupOf(builder.add(grid.getUpper()[axis], -1), size);
  return builder.cast(builder.add(builder.subtract(last, groupOf(grid.getLower()[axis], size)), 1), counterType);
}

ThreadLoops::Walk ThreadLoops::buildSpans(ArrayRef<Value> row, Value start, Value count, int64_t points) {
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

Value ThreadLoops::countSteps(unsigned axis, int64_t groupSize) {
  return groupSize == 1 ? countAlong(builder, grid, axis, counterType) : countGroups(axis, groupSize);
}

Value ThreadLoops::enterSteps(Value count, int64_t groupSize, Walk walk) {
  Value step = enterLoop(0, count, walk);
  if (groupSize < grid->getParentOfType<machine::FuncOp>().getPointsPerThread())
    builder.getBlock()->getParentOp()->setAttr(machine::jammedTripsMark, builder.getUnitAttr());
  return step;
}

Value ThreadLoops::enterGroup(unsigned axis, int64_t groupSize, Value step) {
  if (groupSize == 1)
    return indexAlong(builder, grid, axis, step);
  auto [first, limit] = boundsOfGroup(axis, groupSize, builder.named(step, "group"));
  return enterPoints(first, limit, /*areJammed=*/true);
}

Value ThreadLoops::enterRow(ArrayRef<Value> row, int64_t groupSize, bool alignsStores, int64_t spacedPoints) {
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

std::pair<Value, Value> ThreadLoops::boundsOfGroup(unsigned axis, int64_t size, Value group) {
  if (size == 1) {
    Value index = indexAlong(builder, grid, axis, group);
    return {index, builder.add(index, 1)};
  }
  Value lower = grid.getLower()[axis], last = builder.add(grid.getUpper()[axis], -1);
  Value start = builder.multiply(builder.add(builder.cast(group, lower.getType()), groupOf(lower, size)), size);
  Value end = builder.add(builder.min(builder.add(builder.named(start, "group_start"), size - 1), last), 1);
  return {builder.named(builder.max(start, lower), "first"), builder.named(end, "limit")};
}

} // namespace kernelc
