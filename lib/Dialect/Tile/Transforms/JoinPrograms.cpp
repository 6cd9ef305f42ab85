// Small tiles read their operands more often than Hopper can deliver them. For a large grid, the launcher then takes a
// variant in which neighbouring programs run as one. A few more have other tiles, for grids that would leave much of
// the GPU idle with that one, or much of that one empty. Every sum keeps its order.

#include "Joiner.h"
#include "Operands.h"
#include "Products.h"
#include "Spans.h"
#include "SummingLoops.h"
#include "Updates.h"
#include "WarpgroupLayouts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_JOINPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// They take half of the registers of two warpgroups.
constexpr int64_t bestRows = 128, bestColumns = 256;
/// Two stages fit shared memory.
constexpr int64_t maxTripBytes = 96 << 10;
/// Of the tiles outside the loop, most of which live in registers.
constexpr int64_t maxOtherBytes = 272 << 10;

/// For the rows, and for the columns.
using Sides = std::array<std::optional<JoinableSide>, 2>;
using Factors = std::array<int64_t, 2>;
using Shape = std::array<int64_t, 2>;

struct Tiling {
  StringLiteral suffix;
  Shape shape;
};
/// They stand in for the best tile, and have a warpgroup for each 64 rows.
constexpr std::array<Tiling, 4> otherTilings = {{{".square192", {192, 192}},
                                                 {".narrow192", {bestRows, 192}},
                                                 {".narrow128", {bestRows, 128}},
                                                 {".narrow64", {bestRows, 64}}}};

Sides findSides(array::GridOp grid, const SeparableAxes &separable) {
  return {findJoinableSide(grid, separable, 0), findJoinableSide(grid, separable, 1)};
}

bool fits(array::GridOp grid, const Sides &sides, Factors factors) {
  auto joinedSize = [&](array::LocalOp tile) {
    int64_t size = llvm::product_of(tile.getShape());
    for (auto [side, factor] : llvm::zip(sides, factors))
      if (side && llvm::is_contained(llvm::make_first_range(side->axes), tile.getOperation()))
        size *= factor;
    return size;
  };
  int64_t sums = 0, tripBytes = 0, otherBytes = 0;
  grid.walk([&](ProductOp product) {
    sums += joinedSize(programLocalOf(product.getSums()));
    for (Value operand : {product.getLhs(), product.getRhs()})
      tripBytes += joinedSize(programLocalOf(operand)) * halfBytes;
  });
  grid.walk([&](array::LocalOp tile) {
    if (programLocalOf(tile) && !tile->getParentOfType<scf::ForOp>())
      otherBytes += joinedSize(tile) * tile.getType().getElementSize();
  });
  return sums <= bestRows * bestColumns && tripBytes <= maxTripBytes && otherBytes <= maxOtherBytes;
}

Factors chooseFactors(array::GridOp grid, const Sides &sides) {
  Factors factors = {1, 1};
  auto grow = [&](unsigned side, int64_t limit) {
    for (Factors larger = factors; sides[side]; factors = larger) {
      larger[side] *= 2;
      if (extentOf(sides[side]->axes.front()) * larger[side] > limit || !fits(grid, sides, larger))
        return;
    }
  };
  grow(0, bestRows);
  grow(1, bestColumns);
  grow(0, bestColumns);
  return factors;
}

bool mayJoin(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  if (!kernel.getFast() || kernel->hasAttr(warpsMark) || kernel->hasAttr(stagesMark) ||
      kernel->hasAttr(array::roundsAlikeMark) || !findSummingLoop(*grid.getBody()) || contains<array::CheckOp>(grid))
    return false;
  auto suits = [](Operation *op) {
    if (auto product = dyn_cast<ProductOp>(op))
      return WalkResult(success(usesTensorCores(product)));
    // A write that is left out has no old value to give.
    return WalkResult(success(!writesArgument(op) || op->use_empty()));
  };
  return !grid.walk(suits).wasInterrupted();
}

/// `given` is the shape of the first product's sums, and `wanted` what that becomes.
array::KernelOp addVariant(array::KernelOp kernel, StringRef suffix, Shape given, Shape wanted) {
  OpBuilder builder(kernel);
  auto variant = cast<array::KernelOp>(builder.clone(*kernel));
  variant.setSymName((kernel.getUserName() + suffix).str());
  array::GridOp grid = variant.getGrid();
  Spans spans;
  for (Sides sides = findSides(grid, SeparableAxes(grid)); auto [side, from, to] : llvm::zip(sides, given, wanted)) {
    if (from == to)
      continue;
    spans[grid.getLower().size() - 1 - side->gridAxis] = {from, to, side->edge};
    retile(grid, *side, to);
  }
  markSpans(variant, machine::joinedMark, spans);
  return variant;
}

void addVariants(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  Sides sides = findSides(grid, SeparableAxes(grid));
  Factors factors = chooseFactors(grid, sides);
  array::LocalOp sums = findSums(findSummingLoop(*grid.getBody())).front();
  ArrayRef<int64_t> ofSums = sums.getShape();
  Shape given = {ofSums[0], ofSums[1]}, best = {given[0] * factors[0], given[1] * factors[1]};
  if (best != given)
    addVariant(kernel, ".joined", given, best);
  Builder builder(kernel);

  // A thinner tile cannot use `wgmma`, or reads more operands in a trip that takes as long.
  Shape least = {sides[0] ? leastSide : given[0], sides[1] ? leastSide : given[1]};
  if ((given[0] < least[0] || given[1] < least[1]) && least[0] <= best[0] && least[1] <= best[1]) {
    array::KernelOp variant = addVariant(kernel, ".least", given, least);
    variant->setAttr(machine::partsMark, builder.getI32IntegerAttr(1));
    variant->setAttr(machine::fineMark, builder.getUnitAttr());
  }

  if (llvm::product_of(best) != bestRows * bestColumns || std::max(best[0], best[1]) != bestColumns)
    return;
  for (auto [suffix, wanted] : otherTilings) {
    if (wanted == given || (!sides[0] && given[0] != wanted[0]) || (!sides[1] && given[1] != wanted[1]))
      continue;
    int64_t warps = wanted[0] / warpgroupRows * warpgroupSize / machine::warpSize;
    addVariant(kernel, suffix, given, wanted)->setAttr(warpsMark, builder.getI32IntegerAttr(int32_t(warps)));
  }
}

struct JoinPrograms : impl::JoinProgramsBase<JoinPrograms> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<array::KernelOp>())
      if (mayJoin(kernel))
        addVariants(kernel);
  }
};

} // namespace
} // namespace kernelc::tile
