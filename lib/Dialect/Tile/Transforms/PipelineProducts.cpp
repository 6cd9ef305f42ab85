#include "Barriers.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_PIPELINEPRODUCTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxDefaultStages = 4;

/// An operand of a product, and the one step of the loop that fills it.
struct Feed {
  array::LocalOp tile;
  Operation *step = nullptr;
};

/// The step can run for a later trip if it needs only the counter and memory that never changes, and cannot fault.
bool canRunAhead(Feed feed, scf::ForOp loop) {
  auto isHarmless = [&](Operation *op) {
    if (auto load = dyn_cast<array::LoadOp>(op))
      return load.getInvariant();
    if (auto store = dyn_cast<array::StoreOp>(op))
      return store.getView() == feed.tile.getResult();
    return isa<scf::IfOp, EachOp>(op) || isMemoryEffectFree(op);
  };
  SetVector<Value> used(llvm::from_range, feed.step->getOperands());
  getUsedValuesDefinedAbove(feed.step->getRegions(), used);
  used.remove(feed.tile);
  return !feed.step->walk([&](Operation *op) { return WalkResult(success(isHarmless(op))); }).wasInterrupted() &&
         feed.step->use_empty() && areComputableOutside(used.getArrayRef(), loop, loop.getInductionVar());
}

SmallVector<Feed> findFeeds(scf::ForOp loop) {
  SmallVector<Feed> feeds;
  for (auto tile : loop.getOps<array::LocalOp>()) {
    SetVector<Operation *> steps;
    bool isOperand = false;
    for (Operation *user : tile->getUsers()) {
      if (auto product = dyn_cast<ProductOp>(user); product && product.getSums() != tile.getResult())
        isOperand = true;
      else
        steps.insert(loop.getBody()->findAncestorOpInBlock(*user));
    }
    if (isOperand && steps.size() == 1 && canRunAhead({tile, steps.front()}, loop))
      feeds.push_back({tile, steps.front()});
  }
  return feeds;
}

/// Each operand becomes a ring of stages. A trip waits for its own stage, starts to fill the one that the trip before
/// has finished with, and multiplies while that is on its way.
class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, ArrayRef<Feed> feeds, int64_t stages)
      : loop(loop), feeds(feeds), stages(stages), builder(loop) {}

  void run() {
    Type type = loop.getLowerBound().getType();
    for (Feed feed : feeds) {
      SmallVector<int64_t> shape = {stages};
      llvm::append_range(shape, feed.tile.getShape());
      rings.push_back(builder.local(feed.tile.getType().getElementType(), shape));
      rings.back().getDefiningOp()->setAttr(machine::stagedMark, builder.getUnitAttr());
    }
    Value end = loop.getUnsignedCmp() ? arith::MaxUIOp::create(builder, loop.getUpperBound(), loop.getLowerBound())
                                      : builder.max(loop.getUpperBound(), loop.getLowerBound());
    Value trips = builder.createOrFold<arith::SubIOp>(end, loop.getLowerBound());
    builder.repeat(builder.index(stages - 1), [&](Value early) {
      Value trip = builder.cast(early, type);
      fill(trip, builder.compare(arith::CmpIPredicate::ult, trip, trips), /*isOrdered=*/false);
    });

    builder.setInsertionPointToStart(loop.getBody());
    machine::AwaitCopiesOp::create(builder, stages - 2);
    machine::BarrierOp::create(builder, /*threads=*/0);
    Value trip = builder.createOrFold<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
    Value lead = builder.constant(stages - 1, type);
    Value remaining = builder.createOrFold<arith::SubIOp>(trips, trip);
    fill(builder.createOrFold<arith::AddIOp>(trip, lead), builder.compare(arith::CmpIPredicate::ult, lead, remaining),
         /*isOrdered=*/true);
    for (auto [given, ring] : llvm::zip(feeds, rings)) {
      Feed feed = given;
      feed.step->erase();
      feed.tile.replaceAllUsesWith(array::PickOp::create(builder, ring, 0, stageOf(trip)).getResult());
      feed.tile.erase();
    }
  }

private:
  Value stageOf(Value trip) {
    return builder.cast(builder.remainder(trip, builder.constant(stages, trip.getType())), builder.getI32Type());
  }

  Value cloneForTrip(Value value, IRMapping &mapping) {
    if (!isDefinedOutside(value, loop) && !mapping.contains(value)) {
      for (Value operand : value.getDefiningOp()->getOperands())
        cloneForTrip(operand, mapping);
      builder.clone(*value.getDefiningOp(), mapping);
    }
    return mapping.lookupOrDefault(value);
  }

  void fill(Value trip, Value exists, bool isOrdered) {
    builder.when(exists, [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), builder.createOrFold<arith::AddIOp>(trip, loop.getLowerBound()));
      Value stage = stageOf(trip);
      for (auto [feed, ring] : llvm::zip(feeds, rings)) {
        mapping.map(Feed(feed).tile.getResult(), ring);
        visitUsedValuesDefinedAbove(feed.step->getRegions(),
                                    [&](OpOperand *use) { cloneForTrip(use->get(), mapping); });
        for (Value operand : feed.step->getOperands())
          cloneForTrip(operand, mapping);
        builder.clone(*feed.step, mapping)->walk([&](Operation *op) {
          if (auto store = dyn_cast<array::StoreOp>(op))
            store->insertOperands(store.getIndices().getBeginOperandIndex(), stage);
          if (isOrdered && isa<EachOp>(op))
            op->setAttr(orderedMark, builder.getUnitAttr());
        });
      }
    });
    machine::CommitCopiesOp::create(builder);
  }

  scf::ForOp loop;
  ArrayRef<Feed> feeds;
  int64_t stages;
  TileBuilder builder;
  Values rings;
};

struct PipelineProducts : impl::PipelineProductsBase<PipelineProducts> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!contains<ProductOp>(kernel))
      return;
    kernel.walk([](ProductOp product) {
      if (!usesTensorCores(product))
        lowerToOuterProducts(product);
    });

    // Only innermost loops, since batches of copies are counted by thread and not by loop.
    auto wanted = kernel->getAttrOfType<IntegerAttr>(stagesMark);
    kernel.walk([&](scf::ForOp loop) {
      SmallVector<Feed> feeds = contains<machine::CommitCopiesOp>(loop) ? SmallVector<Feed>() : findFeeds(loop);
      int64_t bytes = 0;
      for (Feed feed : feeds)
        bytes += llvm::product_of(feed.tile.getShape()) * feed.tile.getType().getElementSize();
      if (bytes == 0)
        return;
      int64_t room = maxSharedBytes - Placement(kernel).sharedBytes;
      int64_t stages = std::min(wanted ? wanted.getInt() : maxDefaultStages, 1 + room / bytes);
      if (stages >= 2)
        Pipeliner(loop, feeds, stages).run();
    });
  }
};

} // namespace
} // namespace kernelc::tile
