#include "ShortRows.h"

#include "Bricks.h"
#include "GridLoops.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc {
namespace {

constexpr int64_t maxCopiedSize = 300;
/// It stays in the second cache.
constexpr int64_t maxSmallGrid = 150'000;
/// Going down longer columns loses more than their masks cost, unless narrow elements leave the caches little to do.
constexpr int64_t maxSmallPlane = 1024, maxSmallNarrowPlane = 3000;
constexpr int64_t maxStepsOfSmallGrid = 4;

/// Up to these lengths, masks cost less than cuts. They are dearer without AVX-512, and before AVX2 there are none.
int64_t maxRowLength(unsigned registerBits) { return registerBits == 512 ? 191 : registerBits == 256 ? 64 : 0; }

/// Without cuts, a remainder would make a gather, and adds would wait for each other.
bool suitsMasks(array::GridOp grid) {
  if (sizeOf(grid) > maxCopiedSize || containsLoop(grid) ||
      contains<machine::AddOp, machine::AtomicOp, machine::CallOp, machine::LocalOp>(grid))
    return false;
  Uniformity alongRow(grid.getBody()->getArguments().back());
  bool gathers = false;
  grid.walk([&](machine::AccessOpInterface access) {
    gathers |= alongRow.isVarying(access.getOffset()) && !machine::isForRowEnds(access);
  });
  return !gathers;
}

/// Whether the grid's last `axes` have at most `limit` points between them.
Value buildHasAtMost(IndexBuilder &builder, array::GridOp grid, size_t axes, int64_t limit) {
  Type wide = builder.getI64Type();
  Value count = builder.constant(1, wide);
  for (size_t axis = grid.getLower().size() - axes; axis < grid.getLower().size(); ++axis)
    count = builder.multiply(count, countAlong(builder, grid, axis, wide));
  return builder.compare(arith::CmpIPredicate::sle, count, builder.constant(limit, wide));
}

array::GridOp copyUnder(IndexBuilder &builder, Value condition, array::GridOp grid) {
  auto branch = scf::IfOp::create(builder, condition, /*withElseRegion=*/true);
  grid->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  return cast<array::GridOp>(builder.clone(*grid));
}

} // namespace

array::GridOp copyForShortRows(array::GridOp grid, unsigned registerBits) {
  int64_t limit = maxRowLength(registerBits);
  auto function = grid->getParentOfType<machine::FuncOp>();
  if (limit == 0 || !function.getFast() || function.getThreadsPerPoint() || function->hasAttr(machine::bandsMark) ||
      function->hasAttr(machine::joinedRowsMark) || grid.getLower().size() < 2 || !suitsMasks(grid))
    return nullptr;
  IndexBuilder builder(grid);
  return copyUnder(builder, builder.named(buildHasAtMost(builder, grid, 1, limit), "is_short"), grid);
}

array::GridOp copyForSmallGrids(array::GridOp grid, unsigned registerBits) {
  if (!readsOtherRows(grid))
    return nullptr;
  IndexBuilder builder(grid);
  bool areNarrow = true;
  grid.walk([&](machine::LoadOp load) { areNarrow &= array::byteSize(load.getScalarType()) < 4; });
  Value isSmall = buildHasAtMost(builder, grid, 1, maxStepsOfSmallGrid * registerBits / 32);
  isSmall = builder.both(isSmall, buildHasAtMost(builder, grid, 2, areNarrow ? maxSmallNarrowPlane : maxSmallPlane));
  isSmall = builder.both(isSmall, buildHasAtMost(builder, grid, grid.getLower().size(), maxSmallGrid));
  return copyUnder(builder, builder.named(isSmall, "is_small"), grid);
}

} // namespace kernelc
