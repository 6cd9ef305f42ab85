#include "SmallGrids.h"

#include "GridLoops.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc {
namespace {

constexpr int64_t maxCopiedSize = 300;
constexpr int64_t maxRowLength = 128;
constexpr int64_t maxPoints = 1 << 19;

bool isForRowEnds(Operation *op) {
  auto branch = cast_or_null<scf::IfOp>(machine::enclosingLoop(op, machine::interiorMark));
  return branch && branch.getElseRegion().isAncestor(op->getParentRegion());
}

/// It tests for a border. Without cuts, a remainder would make a gather, and adds would wait for each other.
bool suitsMasks(array::GridOp grid) {
  if (sizeOf(grid) > maxCopiedSize || containsLoop(grid) ||
      contains<machine::AddOp, machine::AtomicOp, machine::CallOp, machine::LocalOp>(grid))
    return false;
  Uniformity alongRow(grid.getBody()->getArguments().back());
  bool hasBorder = false, gathers = false;
  grid.walk([&](arith::CmpIOp test) {
    hasBorder |= alongRow.strideOf(test.getLhs()) == 1 || alongRow.strideOf(test.getRhs()) == 1;
  });
  grid.walk([&](machine::AccessOpInterface access) {
    gathers |= alongRow.isVarying(access.getOffset()) && !isForRowEnds(access);
  });
  return hasBorder && !gathers;
}

Value buildIsSmall(IndexBuilder &builder, array::GridOp grid) {
  Type wide = builder.getI64Type();
  auto isAtMost = [&](Value value, int64_t limit) {
    return builder.compare(arith::CmpIPredicate::sle, value, builder.constant(limit, wide));
  };
  unsigned lastAxis = grid.getLower().size() - 1;
  Value length = countAlong(builder, grid, lastAxis, wide), points = length;
  for (unsigned axis = 0; axis < lastAxis; ++axis)
    points = builder.multiply(points, countAlong(builder, grid, axis, wide));
  return builder.named(builder.both(isAtMost(length, maxRowLength), isAtMost(points, maxPoints)), "is_small");
}

} // namespace

array::GridOp copyForSmallGrids(array::GridOp grid) {
  auto function = grid->getParentOfType<machine::FuncOp>();
  if (!function.getFast() || function.getThreadsPerPoint() || function->hasAttr(machine::bandsMark) ||
      grid.getLower().size() < 2 || !suitsMasks(grid))
    return nullptr;
  IndexBuilder builder(grid);
  auto branch = scf::IfOp::create(builder, buildIsSmall(builder, grid), /*withElseRegion=*/true);
  grid->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  return cast<array::GridOp>(builder.clone(*grid));
}

} // namespace kernelc
