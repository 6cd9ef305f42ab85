// A gather by indices from memory meets in the banks of shared memory, about three lanes deep. Where all grid points
// take the same indices, several of them run as one program instead. The values of one element then lie side by side,
// so a thread gathers four points' worth in one load, and an index is loaded and checked once for them.

#include "BatchSteps.h"
#include "FlatGrid.h"
#include "Placement.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_BATCHPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// With more, the warps wait longer for each other than the fewer conflicts gain.
constexpr int64_t maxThreads = 256;
constexpr int64_t maxBatchSharedBytes = 64 * 1024;
constexpr int64_t maxLightTiles = 2;

/// These leave a thread 48, 64 or 80 registers, which hold two tiles. Untold, the assembler takes a few more, and a
/// multiprocessor then holds one block less.
int32_t lightResidentThreads(const BatchLayout &layout) {
  int64_t slots = llvm::divideCeilSigned(layout.slots(), layout.threads);
  return slots < 4 ? 1280 : slots == 4 ? 1024 : 768;
}

/// Makes the grid count batches, and returns the first point of one. A fast variant has fewer than 2^31 points, and is
/// launched with a whole batch at least. The last overlaps the one before, which is safe since no point reads what it
/// writes.
Value countBatches(array::GridOp grid, int64_t size) {
  TileBuilder builder(grid);
  Value lower = grid.getLower().front();
  Value count = builder.subtract(grid.getUpper().front(), lower);
  Value batches = builder.add(builder.quotient(builder.add(count, -1), builder.constant(size, lower.getType())), 1);
  grid.getLowerMutable().assign(builder.constant(0, lower.getType()));
  grid.getUpperMutable().assign(batches);
  builder.setInsertionPointToStart(grid.getBody());
  Value first = builder.min(builder.multiply(grid.getBody()->getArgument(0), size), builder.add(count, -size));
  return builder.named(builder.add(first, lower), "first");
}

void batch(array::KernelOp kernel, const SharedGathers &gathers, BatchLayout layout) {
  array::GridOp grid = kernel.getGrid();
  SmallVector<Operation *> old;
  grid.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto varies = [&](Value result) { return gathers.varying.contains(result); };
    if (isa<EachOp, array::LocalOp>(op) || llvm::any_of(op->getResults(), varies))
      old.push_back(op);
    return isa<EachOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  BatchSteps steps(gathers, layout, grid.getBody()->getArgument(0), countBatches(grid, layout.rows()));
  for (Operation *op : old) {
    if (auto each = dyn_cast<EachOp>(op))
      steps.rebuild(each);
    else if (auto local = dyn_cast<array::LocalOp>(op))
      steps.rebuild(local);
  }
  for (Operation *op : llvm::reverse(old))
    op->erase();
  Builder builder(kernel);
  kernel->setAttr(machine::batchSizeMark, builder.getI32IntegerAttr(int32_t(layout.rows())));
  kernel->setAttr(warpsMark, builder.getI32IntegerAttr(int32_t(layout.threads / machine::warpSize)));
  if (steps.countTilesInRegisters() <= maxLightTiles)
    kernel->setAttr(machine::residentThreadsMark, builder.getI32IntegerAttr(lightResidentThreads(layout)));
}

struct BatchPrograms : impl::BatchProgramsBase<BatchPrograms> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!kernel.getFast() || !kernel->hasAttr(programMark) || kernel->hasAttr(warpsMark) || !findSharedGathers(kernel))
      return;
    for (int64_t threads = maxThreads; threads >= machine::warpSize; threads /= 2) {
      OwningOpRef<array::KernelOp> batched = kernel.clone();
      flattenGrid(*batched);
      std::optional<SharedGathers> gathers = findSharedGathers(*batched);
      if (!gathers)
        return;
      batch(*batched, *gathers, BatchLayout::choose(gathers->length, threads));
      if (Placement(*batched).sharedBytes > maxBatchSharedBytes)
        continue;
      kernel->setAttrs(batched.get()->getAttrDictionary());
      kernel.getRegion().takeBody(batched->getRegion());
      return;
    }
  }
};

} // namespace
} // namespace kernelc::tile
