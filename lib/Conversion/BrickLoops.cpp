// The part of ThreadLoops for threads that take several rows.

#include "StoreLead.h"
#include "ThreadLoops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kernelc {

void ThreadLoops::buildBricks(ArrayRef<int64_t> brick, int64_t groupSize) {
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
  inlineGrid(builder, borderRows ? borderRows->cloneWithInnerRows(builder) : cast<array::GridOp>(builder.clone(*grid)),
             indices);

  builder.setInsertionPoint(branch.thenYield());
  Value x = groupSize == 1 ? first : enterPoints(first, builder.add(first, size), /*areJammed=*/true);
  if (groupSize > 1)
    builder.getBlock()->getParentOp()->setAttr(machine::pointLoopMark, builder.getI64IntegerAttr(groupSize));
  indices = enterRows(corner, wholeLengths, /*areJammed=*/true);
  indices.push_back(x);
  inlineGrid(builder, grid, indices);
}

Value ThreadLoops::enterShare(Value groups, Value part, int64_t parts) {
  Value share = builder.quotient(arith::AddIOp::create(builder, groups, counter(parts - 1)), counter(parts));
  Value first = builder.multiply(part, share);
  Value count = builder.min(builder.max(builder.subtract(groups, first), counter(0)), share);
  return builder.named(builder.add(enterLoop(0, count), first), "group");
}

SmallVector<Value> ThreadLoops::enterRows(ValueRange corner, ValueRange lengths, bool areJammed) {
  SmallVector<Value> indices;
  for (auto [axis, length] : llvm::enumerate(lengths)) {
    Value row = enterPoints(counter(0), length, areJammed);
    indices.push_back(indexAlong(builder, grid, axis, builder.add(corner[axis], row)));
  }
  return indices;
}

} // namespace kernelc
