#include "ShortRows.h"

#include "Bricks.h"
#include "GridLoops.h"
#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include <kernelc/abi.h>

using namespace mlir;

namespace kernelc {
namespace {

using Predicate = arith::CmpIPredicate;

constexpr int64_t lanesWithMaskRegisters = 16;
constexpr int64_t maxCopiedSize = 300;
/// It stays in the caches, and needs no prefetches.
constexpr int64_t maxSmallGrid = 1 << 20;
/// Longer columns gain little, and defeat the prefetchers when their arrays are not in the near caches. Narrow elements
/// leave those less to do.
constexpr int64_t maxSmallPlane = 1024, maxSmallNarrowPlane = 3000;
constexpr int64_t maxStepsOfSmallGrid = 4, maxStepsWithoutMaskRegisters = 3;

/// Without cuts, a remainder would make a gather, and shared adds would wait for each other.
bool needsNoCuts(array::GridOp grid) {
  if (machine::sizeOfInterior(grid) > maxCopiedSize || containsLoop(grid) ||
      contains<machine::AtomicOp, machine::CallOp, machine::LocalOp>(grid))
    return false;
  Uniformity alongRow(grid.getBody()->getArguments().back());
  bool needsCuts = false;
  grid.walk([&](machine::AccessOpInterface access) {
    if (access->hasAttr(machine::rareAddMark))
      return;
    needsCuts |= alongRow.isVarying(access.getOffset()) && !machine::isForRowEnds(access);
    needsCuts |= isa<machine::AddOp>(access) && machine::sharingOf(access) != array::Sharing::Owned;
  });
  return !needsCuts;
}

/// Marks the tests and clamps that a step which is `farthest` points away from the row's ends can do without.
void markBorders(array::GridOp grid, int64_t farthest) {
  Shifts shifts(grid, grid.getLower().size() - 1);
  grid.walk([&](Operation *op) {
    auto markIfNear = [&](auto found) {
      if (found && std::abs(found->shift) <= farthest)
        markShift(op, *found);
    };
    if (auto comparison = dyn_cast<arith::CmpIOp>(op))
      markIfNear(shifts.asTest(comparison));
    markIfNear(shifts.asBorder(op));
  });
}

/// Between the grid's last `axes`.
Value countPoints(IndexBuilder &builder, array::GridOp grid, size_t axes) {
  Value count = builder.constant(1, builder.getI64Type());
  for (size_t axis = grid.getLower().size() - axes; axis < grid.getLower().size(); ++axis)
    count = builder.multiply(count, countAlong(builder, grid, axis, count.getType()));
  return count;
}

Value buildHasAtMost(IndexBuilder &builder, array::GridOp grid, size_t axes, int64_t limit) {
  Value count = countPoints(builder, grid, axes);
  return builder.compare(Predicate::sle, count, builder.constant(limit, count.getType()));
}

Value buildIsLarge(IndexBuilder &builder, array::GridOp grid) {
  Value count = countPoints(builder, grid, grid.getLower().size());
  // Never folded, so that it can be found again.
  auto isLarge = arith::CmpIOp::create(builder, Predicate::sgt, count, builder.constant(maxSmallGrid, count.getType()));
  isLarge->setAttr(machine::largeGridMark, builder.getUnitAttr());
  return builder.named(isLarge, "is_large");
}

/// Whether a stencil's rows are so few and short that their masks cost less than starting each of them does.
Value buildSuitsColumns(IndexBuilder &builder, array::GridOp grid, int64_t lanes) {
  bool areNarrow = true;
  grid.walk([&](machine::LoadOp load) { areNarrow &= array::byteSize(load.getScalarType()) < 4; });
  int64_t steps = areNarrow || lanes == lanesWithMaskRegisters ? maxStepsOfSmallGrid : maxStepsWithoutMaskRegisters;
  Value suits = builder.both(buildHasAtMost(builder, grid, 1, steps * lanes),
                             buildHasAtMost(builder, grid, 2, areNarrow ? maxSmallNarrowPlane : maxSmallPlane));
  if (lanes == lanesWithMaskRegisters)
    return suits;
  // Without those, a store of only some lanes is slow.
  Value count = countPoints(builder, grid, 1);
  return builder.both(suits, builder.isZero(builder.both(count, builder.constant(lanes - 1, count.getType()))));
}

array::GridOp copyUnder(IndexBuilder &builder, Value condition, array::GridOp grid) {
  auto branch = scf::IfOp::create(builder, condition, /*withElseRegion=*/true);
  grid->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  return cast<array::GridOp>(builder.clone(*grid));
}

} // namespace

std::optional<ShortRowCopies> copyForShortRows(array::GridOp grid, unsigned registerBits) {
  auto function = grid->getParentOfType<machine::FuncOp>();
  // Before AVX2 there are no masks.
  if (registerBits < 256 || !function.getFast() || function.getThreadsPerPoint() ||
      function->hasAttr(machine::bandsMark) || function->hasAttr(machine::joinedRowsMark) ||
      grid.getLower().size() < 2 || !needsNoCuts(grid))
    return std::nullopt;
  IndexBuilder builder(grid);
  Value isLarge = readsOtherRows(grid) ? buildIsLarge(builder, grid) : nullptr;
  Value isShort = buildHasAtMost(builder, grid, 1, KC_MAX_SHORT_ROW);
  if (isLarge)
    isShort = arith::SelectOp::create(builder, isLarge, buildHasAtMost(builder, grid, 1, KC_MAX_SHORT_ROW_IN_MEMORY),
                                      isShort);
  array::GridOp whole = copyUnder(builder, builder.named(isShort, "is_short"), grid);

  int64_t lanes = registerBits / 32;
  markBorders(whole, lanes / 2);
  auto [back, ahead] = machine::reachOfShifts(whole);
  builder.setInsertionPoint(whole);
  Value isNarrow = buildHasAtMost(builder, grid, 1, lanes + std::max<int64_t>({back, ahead, 1}) - 1);
  // In a column, each step would have to allow for the clamps at both ends.
  if (isLarge && machine::sizeOfInterior(grid) == sizeOf(grid)) {
    Value isSmall = arith::XOrIOp::create(builder, isLarge, builder.constant(1, isLarge.getType()));
    isNarrow = builder.either(isNarrow, builder.both(isSmall, buildSuitsColumns(builder, grid, lanes)));
  }
  return ShortRowCopies{copyUnder(builder, builder.named(isNarrow, "is_narrow"), whole), whole};
}

} // namespace kernelc
