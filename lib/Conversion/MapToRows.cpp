#include "GridLoops.h"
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

/// A task is a range of points in row-major order: the end of one row, some whole rows and the start of another.
void mapToRows(machine::FuncOp function, Value begin, Value end) {
  auto grid = cast<array::GridOp>(function.getBody()->back());
  IndexBuilder builder(grid);
  if (grid.getLower().empty())
    return inlineGrid(builder, grid, {});

  Type wide = builder.getI64Type();
  unsigned lastAxis = grid.getLower().size() - 1;
  SmallVector<Value> indices;
  scf::ForOp rows;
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
    rows = scf::ForOp::create(builder, firstRow, builder.add(lastRow, 1), builder.constant(1, wide));
    builder.setInsertionPointToStart(rows.getBody());
    Value row = builder.named(rows.getInductionVar(), "row");
    indices = splitPosition(builder, grid, lastAxis, row);
    Value rowStart = builder.named(builder.multiply(row, length), "row_start");
    begin = builder.max(builder.subtract(begin, rowStart), left);
    end = builder.min(builder.subtract(end, rowStart), right);
    if (function->hasAttr(machine::bandsMark))
      end = builder.max(end, begin);
  }

  Value lower = builder.named(indexAlong(builder, grid, lastAxis, begin), "first");
  Value upper = builder.named(indexAlong(builder, grid, lastAxis, end), "limit");
  auto points = scf::ForOp::create(builder, lower, upper, builder.constant(1, lower.getType()));
  (rows ? rows : points)->setAttr(machine::gridLoopMark, builder.getUnitAttr());
  points->setAttr(machine::rowLoopMark, builder.getUnitAttr());
  if (!function.getThreadsPerPoint())
    points->setAttr(machine::pointLoopMark, builder.getUnitAttr());
  indices.push_back(points.getInductionVar());
  builder.setInsertionPointToStart(points.getBody());
  inlineGrid(builder, grid, indices);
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
    mapToRows(getOperation(), begin, end);
    body->walk([&](machine::AddOp add) {
      if (add->hasAttr(machine::sharedAddMark))
        makePlainIf(body->getArgument(KC_SLOT_EXCLUSIVE), add);
    });
  }
};

} // namespace
} // namespace kernelc
