#include "Feeds.h"
#include "Operands.h"
#include "Pipeliner.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_PIPELINEPRODUCTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// Tries it on a copy of the kernel.
OwningOpRef<array::KernelOp> tryPipeline(scf::ForOp loop, int64_t stages, bool wantsHeadStart) {
  IRMapping mapping;
  OwningOpRef<array::KernelOp> trial = cast<array::KernelOp>(loop->getParentOfType<array::KernelOp>()->clone(mapping));
  pipeline(cast<scf::ForOp>(mapping.lookup(loop.getOperation())), stages, wantsHeadStart);
  return trial;
}

int64_t chooseStages(scf::ForOp loop) {
  auto wanted = loop->getParentOfType<array::KernelOp>()->getAttrOfType<IntegerAttr>(stagesMark);
  int64_t stages = wanted ? wanted.getInt() : usualStagesOf(loop);
  while (stages >= 2 && !fitsSharedMemory(*tryPipeline(loop, stages, /*wantsHeadStart=*/false)))
    --stages;
  return stages;
}

/// Blocks that share a multiprocessor already fill each other's gaps.
bool repaysHeadStart(scf::ForOp loop, int64_t stages) {
  return loop->getParentOfType<array::KernelOp>()->hasAttr(machine::rangeMark) &&
         2 * Placement(*tryPipeline(loop, stages, /*wantsHeadStart=*/false)).sharedBytes > maxHopperSharedBytes &&
         fitsSharedMemory(*tryPipeline(loop, stages, /*wantsHeadStart=*/true));
}

void lowerPlainProducts(array::KernelOp kernel) {
  // A warp reads one column of a left operand in several rows, and these would lie in the same banks.
  SetVector<array::LocalOp> crowded;
  kernel.walk([&](ProductOp product) {
    if (usesTensorCores(product))
      return;
    array::LocalOp lhs = programLocalOf(product.getLhs());
    if (!product->hasAttr(lhsTransposedMark) &&
        lhs.getShape().back() * lhs.getType().getElementSize() % (2 * machine::wideBytes) == 0)
      crowded.insert(lhs);
    lowerToOuterProducts(product);
  });
  for (array::LocalOp tile : crowded) {
    tile->setAttr(spacedRowsMark, UnitAttr::get(tile.getContext()));
    if (!fitsSharedMemory(kernel))
      tile->removeAttr(spacedRowsMark);
  }
}

struct PipelineProducts : impl::PipelineProductsBase<PipelineProducts> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!contains<ProductOp>(kernel))
      return;
    lowerPlainProducts(kernel);

    // The memory that a head start keeps could leave another loop short of stages.
    int64_t fedLoops = 0;
    kernel.walk([&](scf::ForOp loop) { fedLoops += !findFeeds(loop).empty(); });
    // Only innermost loops, since batches of copies are counted by thread and not by loop.
    kernel.walk([&](scf::ForOp loop) {
      if (contains<machine::CommitCopiesOp, machine::BulkAwaitOp>(loop) || findFeeds(loop).empty())
        return;
      if (int64_t stages = chooseStages(loop); stages >= 2)
        pipeline(loop, stages, fedLoops == 1 && repaysHeadStart(loop, stages));
    });
  }
};

} // namespace
} // namespace kernelc::tile
