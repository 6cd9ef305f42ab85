// The part of ThreadLoops for threads that take several rows.

#include "StoreLead.h"
#include "ThreadLoops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kernelc {

/// A band has threads for a multiple of so many rows.
constexpr int64_t rowsLaunchedTogether = 4;

void ThreadLoops::buildBricks(ArrayRef<int64_t> brick, int64_t groupSize, BrickStyle style) {
  if (groupSize == 1)
    addInCache(grid);
  unsigned last = brick.size();
  keepFirstThreadFrom(last + 1);
  SmallVector<Value> corner, lengths, wholeLengths;
  Team team = enterCorner(brick, corner);
  Value hasAllRows = builder.constant(1, builder.getI1Type());
  for (auto [axis, rows] : llvm::enumerate(brick)) {
    wholeLengths.push_back(counter(rows));
    Value count = countAlong(builder, grid, axis, counterType);
    if (rows > 1 && style.ends == BrickEnds::Overlap)
      corner[axis] = builder.max(builder.min(corner[axis], builder.add(count, -rows)), counter(0));
    Value left = builder.subtract(count, corner[axis]);
    lengths.push_back(rows == 1 ? wholeLengths.back() : builder.min(left, wholeLengths.back()));
    hasAllRows =
        builder.both(builder.compare(arith::CmpIPredicate::eq, lengths.back(), wholeLengths.back()), hasAllRows);
  }
  if (style.ends == BrickEnds::Spread)
    buildLeftovers(corner, lengths, hasAllRows, groupSize, team);

  bool movesGroups = style.ends == BrickEnds::Overlap && groupSize > 1;
  auto [first, limit] = movesGroups ? enterOverlappingGroups(groupSize, team)
                                    : boundsOfGroup(last, groupSize, enterShare(countGroups(last, groupSize), team));
  Value size = builder.constant(groupSize, first.getType());
  Value isWhole =
      builder.both(builder.compare(arith::CmpIPredicate::eq, builder.subtract(limit, first), size), hasAllRows);

  if (borderRows) {
    SmallVector<Value> nearest, furthest;
    for (auto [axis, length] : llvm::enumerate(lengths)) {
      nearest.push_back(indexAlong(builder, grid, axis, corner[axis]));
      furthest.push_back(indexAlong(builder, grid, axis, builder.add(builder.add(corner[axis], length), -1)));
    }
    for (ValueRange row : {ValueRange(nearest), ValueRange(furthest)})
      isWhole = builder.both(borderRows->buildIsInner(builder, row), isWhole);
  }

  auto branch = scf::IfOp::create(builder, isWhole, /*withElseRegion=*/style.ends != BrickEnds::Spread);
  if (branch.elseBlock()) {
    builder.setInsertionPoint(branch.elseYield());
    SmallVector<Value> indices = enterRows(corner, lengths, /*areJammed=*/false);
    indices.push_back(groupSize == 1 ? first : enterPoints(first, limit, /*areJammed=*/false));
    inlineGrid(builder,
               borderRows ? borderRows->cloneWithInnerRows(builder) : cast<array::GridOp>(builder.clone(*grid)),
               indices);
  }

  builder.setInsertionPoint(branch.thenYield());
  Value x = groupSize == 1 ? first : enterPoints(first, builder.add(first, size), /*areJammed=*/true);
  if (groupSize > 1)
    builder.getBlock()->getParentOp()->setAttr(machine::pointLoopMark, builder.getI64IntegerAttr(groupSize));
  if (movesGroups)
    builder.getBlock()->getParentOp()->setAttr(machine::startsAnywhereMark, builder.getUnitAttr());
  SmallVector<Value> indices = enterRows(corner, wholeLengths, /*areJammed=*/true);
  if (style.goesRowByRow)
    builder.getBlock()->getParentOp()->setAttr(machine::rowByRowMark, builder.getUnitAttr());
  indices.push_back(x);
  inlineGrid(builder, grid, indices);
}

void ThreadLoops::buildLeftovers(ValueRange corner, ValueRange lengths, Value hasAllRows, int64_t groupSize,
                                 Team team) {
  OpBuilder::InsertionGuard guard(builder);
  unsigned axis = corner.size();
  Value count = countAlong(builder, grid, axis, counterType);
  Value untilGroup = builder.createOrFold<arith::SubIOp>(counter(0), builder.cast(grid.getLower()[axis], counterType));
  Value before = builder.min(builder.both(untilGroup, counter(groupSize - 1)), count);
  Value inGroups = builder.createOrFold<arith::SelectOp>(
      hasAllRows, builder.roundDown(builder.subtract(count, before), groupSize), counter(0));
  Value number = enterShare(builder.subtract(count, inGroups), team);
  Value isBefore = builder.compare(arith::CmpIPredicate::slt, number, before);
  Value x = indexAlong(builder, grid, axis,
                       arith::SelectOp::create(builder, isBefore, number, builder.add(number, inGroups)));
  SmallVector<Value> indices = enterRows(corner, lengths, /*areJammed=*/false);
  indices.push_back(x);
  inlineGrid(builder, cast<array::GridOp>(builder.clone(*grid)), indices);
}

std::pair<Value, Value> ThreadLoops::enterOverlappingGroups(int64_t size, Team team) {
  unsigned axis = grid.getLower().size() - 1;
  Value count = countAlong(builder, grid, axis, counterType);
  Value group = enterShare(builder.add(groupOf(builder.add(count, -1), size), 1), team);
  Value start = builder.max(builder.min(builder.multiply(group, size), builder.add(count, -size)), counter(0));
  Value first = builder.named(indexAlong(builder, grid, axis, start), "first");
  return {first, builder.add(first, builder.cast(builder.min(count, counter(size)), first.getType()))};
}

ThreadLoops::Team ThreadLoops::enterCorner(ArrayRef<int64_t> brick, SmallVectorImpl<Value> &corner) {
  auto countPadded = [&](unsigned axis, int64_t multiple) {
    Value count = countAlong(builder, grid, axis, counterType);
    return builder.roundDown(builder.createOrFold<arith::AddIOp>(count, counter(multiple - 1)), multiple);
  };
  int64_t parts = llvm::product_of(brick), planes = parts / brick.back();
  Value planeInBrick = counter(0);
  if (brick.size() > 1) {
    Value plane = builder.named(enterLoop(2, countPadded(0, planes)), "plane");
    corner.push_back(builder.named(builder.roundDown(plane, planes), "corner"));
    planeInBrick = builder.both(plane, counter(planes - 1));
  }

  // The threads of each of a brick's planes take a stretch of y, so that neighbours along y share out one row.
  unsigned y = brick.size() - 1;
  Value rows = countPadded(y, std::min(parts, rowsLaunchedTogether));
  Value row = builder.named(enterLoop(1, rows), "row");
  Value rounded = builder.roundDown(row, parts);
  corner.push_back(builder.named(builder.add(builder.quotient(rounded, counter(planes)),
                                             builder.multiply(planeInBrick, builder.quotient(rows, counter(planes)))),
                                 "corner"));
  if (planes > 1) {
    Value exists = builder.compare(arith::CmpIPredicate::slt, corner.back(), countAlong(builder, grid, y, counterType));
    builder.setInsertionPoint(scf::IfOp::create(builder, exists).thenYield());
  }
  Value size =
      parts > rowsLaunchedTogether ? builder.min(builder.subtract(rows, rounded), counter(parts)) : counter(parts);
  return {builder.both(row, counter(parts - 1)), size};
}

Value ThreadLoops::enterShare(Value groups, Team team) {
  Walk own = walkAlong(0);
  // The rows take turns, so that a block's accesses adjoin: by warps if they consist of such, or else as wholes.
  Value areWarps = builder.isZero(builder.both(own.step, counter(machine::warpSize - 1)));
  Value turn = arith::SelectOp::create(builder, areWarps, counter(machine::warpSize), own.step);
  Value before =
      arith::SelectOp::create(builder, areWarps, builder.roundDown(own.first, machine::warpSize), counter(0));
  Value first = arith::AddIOp::create(
      builder, arith::MulIOp::create(builder, before, builder.add(team.size, -1)),
      arith::AddIOp::create(builder, arith::MulIOp::create(builder, team.member, turn), own.first));
  return builder.named(enterLoop(0, groups, {first, arith::MulIOp::create(builder, own.step, team.size)}), "group");
}

SmallVector<Value> ThreadLoops::enterRows(ValueRange corner, ValueRange lengths, bool areJammed) {
  SmallVector<Value> indices;
  for (auto [axis, length] : llvm::enumerate(lengths)) {
    Value row = enterPoints(counter(0), length, areJammed);
    if (areJammed)
      builder.getBlock()->getParentOp()->setAttr(machine::brickAxisMark, builder.getI64IntegerAttr(int64_t(axis)));
    indices.push_back(indexAlong(builder, grid, axis, builder.add(corner[axis], row)));
  }
  return indices;
}

} // namespace kernelc
