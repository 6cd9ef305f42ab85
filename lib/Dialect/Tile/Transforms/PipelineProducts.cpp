#include "Feeds.h"
#include "Operands.h"
#include "Pipeliner.h"
#include "Products.h"
#include "Stages.h"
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

struct Plan {
  int64_t stages = 0;
  Overlap overlap = Overlap::None;
};

/// Tries it on a copy of the kernel.
OwningOpRef<array::KernelOp> tryPipeline(scf::ForOp loop, Plan plan) {
  IRMapping mapping;
  OwningOpRef<array::KernelOp> trial = cast<array::KernelOp>(loop->getParentOfType<array::KernelOp>()->clone(mapping));
  pipeline(cast<scf::ForOp>(mapping.lookup(loop.getOperation())), plan.stages, plan.overlap);
  return trial;
}

/// The buffer of an epilogue is worth a third of the stages, but not those that the user asks for.
Plan chooseOverlap(scf::ForOp loop, int64_t stages) {
  bool areAskedFor = loop->getParentOfType<array::KernelOp>()->hasAttr(stagesMark);
  int64_t fewest = areAskedFor ? stages : std::max<int64_t>(stages - stages / 3, 3);
  for (Plan plan{stages, Overlap::Epilogue}; plan.stages >= fewest; --plan.stages) {
    OwningOpRef<array::KernelOp> trial = tryPipeline(loop, plan);
    if (!contains<machine::BulkAwaitStoresOp>(*trial))
      break;
    if (fitsSharedMemory(*trial))
      return plan;
  }
  Plan plan{stages, Overlap::HeadStart};
  return fitsSharedMemory(*tryPipeline(loop, plan)) ? plan : Plan{stages};
}

std::optional<Plan> choosePlan(scf::ForOp loop, bool mayOverlap) {
  auto kernel = loop->getParentOfType<array::KernelOp>();
  auto wanted = kernel->getAttrOfType<IntegerAttr>(stagesMark);
  for (Plan plan{wanted ? wanted.getInt() : usualStagesOf(loop)}; plan.stages >= 2; --plan.stages) {
    OwningOpRef<array::KernelOp> trial = tryPipeline(loop, plan);
    if (!fitsSharedMemory(*trial))
      continue;
    // Blocks that share a multiprocessor already fill each other's gaps.
    bool isAlone = kernel->hasAttr(machine::rangeMark) && 2 * Placement(*trial).sharedBytes > maxHopperSharedBytes;
    return mayOverlap && isAlone ? chooseOverlap(loop, plan.stages) : plan;
  }
  return std::nullopt;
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
    int64_t sums = 0;
    kernel.walk([&](ProductOp product) { sums = std::max(sums, countPaddedSums(product)); });
    kernel->setAttr(machine::sumsMark, Builder(kernel.getContext()).getI64IntegerAttr(sums));
    lowerPlainProducts(kernel);

    SmallVector<scf::ForOp> fedLoops;
    kernel.walk([&](scf::ForOp loop) {
      if (!findFeeds(loop).empty())
        fedLoops.push_back(loop);
    });
    auto parts = kernel->getAttrOfType<IntegerAttr>(machine::partsMark);
    bool runsInOneWave = parts && parts.getInt() == 1;
    for (scf::ForOp loop : fedLoops) {
      // Only innermost loops, since batches of copies are counted by thread and not by loop.
      if (contains<machine::CommitCopiesOp, machine::BulkAwaitOp>(loop))
        continue;
      // The memory that a head start keeps could leave another loop short of stages.
      if (std::optional<Plan> plan = choosePlan(loop, /*mayOverlap=*/fedLoops.size() == 1 && !runsInOneWave))
        pipeline(loop, plan->stages, plan->overlap);
    }
  }
};

} // namespace
} // namespace kernelc::tile
