#include "GridLoops.h"
#include "ShortRows.h"
#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include <kernelc/abi.h>

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_MAPTOROWS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

/// The lines that so many columns read stay in the cache until a band of rows has used them up.
constexpr int64_t blockColumns = 32;

struct Row {
  /// Among all rows of the grid.
  Value number;
  /// Along all axes but the last.
  SmallVector<Value> indices;
};

scf::ForOp enterLoop(IndexBuilder &builder, Value lower, Value upper) {
  auto loop = scf::ForOp::create(builder, lower, upper, builder.constant(1, lower.getType()));
  builder.setInsertionPointToStart(loop.getBody());
  return loop;
}

/// Loops over rows `first` to `last`. With a loop of its own, a plane's rows need no division, and their addresses
/// follow from each other.
Row enterRows(IndexBuilder &builder, array::GridOp grid, Value first, Value last) {
  unsigned rowAxis = grid.getLower().size() - 2;
  if (rowAxis == 0) {
    scf::ForOp rows = enterLoop(builder, first, builder.add(last, 1));
    rows->setAttr(machine::gridLoopMark, builder.getUnitAttr());
    Value row = builder.named(rows.getInductionVar(), "row");
    return {row, {indexAlong(builder, grid, 0, row)}};
  }

  Type wide = builder.getI64Type();
  Value height = builder.named(countAlong(builder, grid, rowAxis, wide), "plane_height");
  Value firstPlane = builder.quotient(first, height);
  scf::ForOp planes = enterLoop(builder, firstPlane, builder.add(builder.quotient(last, height), 1));
  planes->setAttr(machine::gridLoopMark, builder.getUnitAttr());
  Value plane = builder.named(planes.getInductionVar(), "plane");
  SmallVector<Value> indices = splitPosition(builder, grid, rowAxis, plane);
  Value planeStart = builder.named(builder.multiply(plane, height), "plane_start");
  Value top = builder.max(builder.subtract(first, planeStart), builder.constant(0, wide));
  Value bottom = builder.min(builder.subtract(builder.add(last, 1), planeStart), height);
  Value lower = indexAlong(builder, grid, rowAxis, top);
  indices.push_back(enterLoop(builder, lower, indexAlong(builder, grid, rowAxis, bottom)).getInductionVar());
  Value down = builder.subtract(builder.cast(indices.back(), wide), builder.cast(grid.getLower()[rowAxis], wide));
  return {builder.named(builder.add(planeStart, down), "row"), indices};
}

void runPoints(IndexBuilder &builder, array::GridOp grid, SmallVector<Value> indices, Value lower, Value upper,
               StringRef rowMark) {
  scf::ForOp points = enterLoop(builder, lower, upper);
  if (indices.empty())
    points->setAttr(machine::gridLoopMark, builder.getUnitAttr());
  points->setAttr(rowMark, builder.getUnitAttr());
  if (!grid->getParentOfType<machine::FuncOp>().getThreadsPerPoint())
    points->setAttr(machine::pointLoopMark, builder.getUnitAttr());
  indices.push_back(points.getInductionVar());
  inlineGrid(builder, grid, indices);
}

/// A task takes the rows that start within it, so that all rows have the same bounds.
void mapToWholeRows(array::GridOp grid, Value begin, Value end, StringRef rowMark) {
  IndexBuilder builder(grid);
  Value length =
      builder.named(countAlong(builder, grid, grid.getLower().size() - 1, builder.getI64Type()), "row_length");
  Value firstRow = builder.quotient(builder.add(begin, builder.add(length, -1)), length);
  Row row = enterRows(builder, grid, firstRow, builder.quotient(builder.add(end, -1), length));
  runPoints(builder, grid, row.indices, grid.getLower().back(), grid.getUpper().back(), rowMark);
}

/// A task is a range of points in row-major order: the end of one row, some whole rows and the start of another.
void mapToRows(array::GridOp grid, Value begin, Value end) {
  auto function = grid->getParentOfType<machine::FuncOp>();
  IndexBuilder builder(grid);
  if (grid.getLower().empty())
    return inlineGrid(builder, grid, {});

  Type wide = builder.getI64Type();
  unsigned lastAxis = grid.getLower().size() - 1;
  SmallVector<Value> indices;
  if (lastAxis > 0) {
    Value length = builder.named(countAlong(builder, grid, lastAxis, wide), "row_length");
    Value lastRow = builder.quotient(builder.add(end, -1), length);
    Value firstRow = builder.quotient(begin, length), left = builder.constant(0, wide), right = length;
    if (function->hasAttr(machine::bandsMark)) {
      Value isOneRow = builder.compare(arith::CmpIPredicate::eq, firstRow, lastRow);
      auto columnOf = [&](Value point, Value otherwise) {
        return arith::SelectOp::create(builder, isOneRow, builder.subtract(point, builder.multiply(firstRow, length)),
                                       otherwise);
      };
      Value from = columnOf(begin, left), to = columnOf(end, right);
      auto blocks = scf::ForOp::create(builder, from, to, builder.constant(blockColumns, wide));
      builder.setInsertionPointToStart(blocks.getBody());
      left = builder.named(blocks.getInductionVar(), "block");
      right = builder.min(builder.add(left, blockColumns), length);
    }
    Row row = enterRows(builder, grid, firstRow, lastRow);
    indices = row.indices;
    Value rowStart = builder.named(builder.multiply(row.number, length), "row_start");
    begin = builder.max(builder.subtract(begin, rowStart), left);
    end = builder.min(builder.subtract(end, rowStart), right);
    if (function->hasAttr(machine::bandsMark))
      end = builder.max(end, begin);
  }

  Value lower = builder.named(indexAlong(builder, grid, lastAxis, begin), "first");
  Value upper = builder.named(indexAlong(builder, grid, lastAxis, end), "limit");
  runPoints(builder, grid, indices, lower, upper, machine::rowLoopMark);
}

/// The runtime counts points in the rows of the launch's grid. Where those have been widened, a task takes the rows
/// that start within it.
Value toWidenedRows(array::GridOp grid, Value point, int64_t margin) {
  IndexBuilder builder(grid);
  Value length = countAlong(builder, grid, grid.getLower().size() - 1, builder.getI64Type());
  Value launched = builder.add(length, -margin);
  return builder.multiply(builder.quotient(builder.add(point, builder.add(launched, -1)), launched), length);
}

/// The runtime often arranges for a task to have its part of an array to itself.
void makePlainIf(Value isExclusive, machine::AddOp add) {
  IndexBuilder builder(add);
  auto branch = scf::IfOp::create(builder, isExclusive, /*withElseRegion=*/true);
  add->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  machine::AddOp::create(builder, add.getValue(), add.getBase(), add.getOffset(), array::Sharing::Owned);
}

struct MapToRows : impl::MapToRowsBase<MapToRows> {
  using MapToRowsBase::MapToRowsBase;

  void runOnOperation() override {
    Block *body = getOperation().getBody();
    OpBuilder builder(&getContext());
    auto addArgument = [&](StringRef name, Type type) {
      return body->addArgument(type, NameLoc::get(builder.getStringAttr(name)));
    };
    Value begin = addArgument("begin", builder.getI64Type());
    Value end = addArgument("end", builder.getI64Type());
    addArgument("streams", builder.getI32Type());
    getOperation()->setAttr(machine::streamsMark, builder.getUnitAttr());
    auto grid = cast<array::GridOp>(body->back());
    if (auto margin = getOperation()->getAttrOfType<IntegerAttr>(machine::rowMarginMark)) {
      begin = toWidenedRows(grid, begin, margin.getInt());
      end = toWidenedRows(grid, end, margin.getInt());
    }
    if (std::optional<ShortRowCopies> copies = copyForShortRows(grid, registerBits)) {
      mapToWholeRows(copies->narrow, begin, end, machine::narrowRowMark);
      mapToWholeRows(copies->whole, begin, end, machine::shortRowMark);
    }
    mapToRows(grid, begin, end);
    body->walk([&](machine::AddOp add) {
      if (add->hasAttr(machine::sharedAddMark))
        makePlainIf(body->getArgument(KC_SLOT_EXCLUSIVE), add);
    });
  }
};

} // namespace
} // namespace kernelc
