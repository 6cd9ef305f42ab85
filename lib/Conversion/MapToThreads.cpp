#include "BorderTests.h"
#include "Bricks.h"
#include "RowEnds.h"
#include "ThreadLoops.h"
#include "ThreadShare.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"

#include <kernelc/abi.h>

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_MAPTOTHREADS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

ValueRange bandOf(array::GridOp grid) { return grid->getParentOfType<machine::FuncOp>().getExtraArguments(); }

using BrickEnds = ThreadLoops::BrickEnds;

void mapAligned(array::GridOp grid, const ThreadShare &share, const BorderRows *borderRows) {
  ThreadLoops loops(grid, Builder(grid).getI32Type(), borderRows, bandOf(grid));
  if (share.sumsColumns)
    return loops.buildColumns(share.points);
  if (share.points > 1) {
    prefetchStoreEdges(grid);
    markBorderTests(grid);
  }
  if (!share.brick.empty())
    return loops.buildBricks(share.brick, share.points,
                             {share.spreadsEnds ? BrickEnds::Spread : BrickEnds::Serial, share.isByteFilter});
  // A single row mostly starts on a cache line, and adds are handed on between threads that are neighbours.
  bool mayStartAnywhere = grid.getLower().size() > 1 && !contains<machine::AddOp>(grid);
  loops.build(share.points, /*alignsStores=*/share.points > 1 && mayStartAnywhere);
}

void mapUnaligned(array::GridOp grid, const ThreadShare &share, const BorderRows *borderRows) {
  IndexBuilder builder(grid);
  Type type = builder.getI32Type();
  ValueRange band = bandOf(grid);
  if (share.sumsColumns)
    return ThreadLoops(grid, type, borderRows).buildColumns(1);
  auto buildColumn = [&](array::GridOp copy) {
    prefetchStoreEdges(copy);
    readStraysPastCache(copy);
    markBorderTests(copy);
    ThreadLoops(copy, type, borderRows, band)
        .buildBricks(share.column, share.pointsInColumn,
                     {.ends = share.mayRepeatPoints ? BrickEnds::Overlap : BrickEnds::Serial});
  };
  if (share.sharesLoads)
    return buildColumn(grid);
  if (!share.column.empty()) {
    auto branch = scf::IfOp::create(builder, builder.isZero(band[KC_BAND_RECIPROCAL]), /*withElseRegion=*/true);
    grid->moveBefore(branch.thenYield());
    builder.setInsertionPoint(branch.elseYield());
    buildColumn(cast<array::GridOp>(builder.clone(*grid)));
    band = {};
  }
  ThreadLoops(grid, type, borderRows, band)
      .build(1, /*alignsStores=*/share.points > 1 && !sumsRows(grid), share.spacedPoints);
}

void passRange(machine::ProgramRangeOp range) {
  Block *body = range->getParentOfType<machine::FuncOp>().getBody();
  for (auto [bound, name] : llvm::zip(range.getResults(), std::array{"first_program", "program_limit"}))
    bound.replaceAllUsesWith(body->addArgument(bound.getType(), NameLoc::get(Builder(range).getStringAttr(name))));
  range.erase();
}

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
    auto unaligned = cast<array::GridOp>(builder.clone(*grid));
    grid->moveBefore(branch.thenYield());
    mapUnaligned(unaligned, share, borderRows.get());
    mapAligned(grid, share, borderRows.get());
    function.walk(passRange);
  }
};

} // namespace
} // namespace kernelc
