#include "Bricks.h"
#include "ThreadLoops.h"
#include "ThreadShare.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Conversion/Passes.h"

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_MAPTOTHREADS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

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
    ThreadLoops unaligned(cast<array::GridOp>(builder.clone(*grid)), builder.getI32Type(), borderRows.get());
    grid->moveBefore(branch.thenYield());
    ThreadLoops aligned(grid, builder.getI32Type(), borderRows.get());
    if (share.sumsColumns) {
      unaligned.buildColumns(1);
      return aligned.buildColumns(share.points);
    }
    if (!share.brick.empty()) {
      unaligned.buildBricks(share.column, share.pointsInColumn);
      return aligned.buildBricks(share.brick, share.points);
    }
    // A single row mostly starts on a cache line, and adds are handed on between threads that are neighbours.
    bool mayStartAnywhere = grid.getLower().size() > 1 && !contains<machine::AddOp>(grid);
    unaligned.build(1, /*alignsStores=*/share.points > 1 && !sumsRows(grid), share.spacedPoints);
    aligned.build(share.points, /*alignsStores=*/share.points > 1 && mayStartAnywhere);
  }
};

} // namespace
} // namespace kernelc
