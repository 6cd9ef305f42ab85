// A product's bias or scale is loaded after its loop, when the tensor cores have nothing left to do. Such a small tile
// takes a register or two of each thread, so it can be on its way there during the loop.

#include "SummingLoops.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_LOADAHEAD
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxElements = 256;

/// Whether all that the step does is to fill the tile from memory that never changes.
bool onlyFills(Operation *step, array::LocalOp tile) {
  auto fits = [&](Operation *op) {
    if (auto load = dyn_cast<array::LoadOp>(op))
      return load.getInvariant();
    if (auto store = dyn_cast<array::StoreOp>(op))
      return store.getView() == tile.getResult() && isa<EachOp>(store->getParentOp()) &&
             isOwnElement(cast<EachOp>(store->getParentOp()), tile.getShape(), store.getIndices());
    return isa<EachOp, scf::IfOp>(op) || isMemoryEffectFree(op);
  };
  return tile.getUninitialized() && contains<array::LoadOp>(step) && step->use_empty() &&
         !step->walk([&](Operation *op) { return WalkResult(success(fits(op))); }).wasInterrupted();
}

void loadBefore(Operation *loop, array::LocalOp tile) {
  Operation *step = tile->getNextNode();
  if (tile.getShape().empty() || llvm::product_of(tile.getShape()) > maxElements || !onlyFills(step, tile))
    return;
  SetVector<Value> used(llvm::from_range, step->getOperands());
  getUsedValuesDefinedAbove(step->getRegions(), used);
  used.remove(tile);
  if (!llvm::all_of(used, [&](Value value) { return computeBefore(value, loop); }))
    return;

  TileBuilder builder(loop);
  array::LocalOp early = builder.local(elementOf(tile), tile.getShape());
  builder.named(early, "early");
  tile->replaceUsesWithIf(early->getResults(), [&](OpOperand &use) { return step->isAncestor(use.getOwner()); });
  step->moveBefore(loop);
  builder.setInsertionPointAfter(tile);
  builder.copy(early, tile);
}

struct LoadAhead : impl::LoadAheadBase<LoadAhead> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    // A check may be what keeps the loads in bounds.
    if (!kernel.getFast() || !contains<ProductOp>(kernel) ||
        contains<array::CheckOp, array::AssumeOp>(kernel.getGrid()))
      return;
    Block &program = *kernel.getGrid().getBody();
    scf::ForOp loop = findSummingLoop(program);
    if (!loop)
      return;
    Operation *outermost = program.findAncestorOpInBlock(*loop);
    for (array::LocalOp tile : llvm::to_vector(program.getOps<array::LocalOp>()))
      if (outermost->isBeforeInBlock(tile))
        loadBefore(outermost, tile);
  }
};

} // namespace
} // namespace kernelc::tile
