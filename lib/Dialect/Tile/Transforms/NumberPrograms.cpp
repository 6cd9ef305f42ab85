// The launcher gives each Hopper variant a range of programs, so that parts can take over a last wave that would leave
// most of the GPU idle. The general variant is public, so it gets back the one axis that an unfolded grid had.

#include "FlatGrid.h"
#include "TileBuilder.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

namespace kernelc::tile {

#define GEN_PASS_DEF_NUMBERPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

struct NumberPrograms : impl::NumberProgramsBase<NumberPrograms> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    array::GridOp grid = kernel.getGrid();
    if (!kernel.getFast() && llvm::count(kernel.getUserAxes(), 0) > 1)
      numberPoints(kernel);
    if (!kernel->hasAttr(machine::hopperMark) || grid.getLower().empty())
      return;
    numberPoints(kernel);
    TileBuilder builder(grid);
    grid->setOperands(
        machine::ProgramRangeOp::create(builder, builder.getI32Type(), builder.getI32Type()).getResults());
    kernel->setAttr(machine::rangeMark, builder.getUnitAttr());
  }
};

} // namespace
} // namespace kernelc::tile
