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

/// The most stages that shared memory has room for, up to `wanted`. A ring lives for the whole loop.
int64_t fittingStages(array::KernelOp kernel, scf::ForOp loop, ArrayRef<Feed> feeds, int64_t wanted) {
  int64_t limit = kernel->hasAttr(machine::hopperMark) ? maxHopperSharedBytes : maxSharedBytes;
  for (int64_t stages = wanted; stages > 1; --stages) {
    IRMapping mapping;
    OwningOpRef<array::KernelOp> trial = cast<array::KernelOp>(kernel->clone(mapping));
    for (Feed feed : feeds) {
      auto tile = cast<array::LocalOp>(mapping.lookup(feed.tile.getOperation()));
      tile->moveBefore(mapping.lookup(loop.getOperation()));
      tile->setAttr(machine::stagedMark, UnitAttr::get(tile.getContext()));
      tile.setShape(withExtent(tile.getShape(), 0, stages * tile.getShape().front()));
    }
    if (Placement(*trial).sharedBytes <= limit)
      return stages;
  }
  return 1;
}

/// A loop's products, if each can still be at work during the next trip: nothing else may want its sums or change its
/// operands. Otherwise none.
SmallVector<ProductOp> findProductsInFlight(scf::ForOp loop, ArrayRef<Feed> feeds, const Placement &placement) {
  auto isOnlyMultiplied = [&](Value tile) {
    return llvm::all_of(tile.getUsers(),
                        [&](Operation *user) { return isa<ProductOp>(user) || !loop->isAncestor(user); });
  };
  auto isSteady = [&](Value tile) { return isDefinedOutside(tile, loop) && isOnlyMultiplied(tile); };
  auto isSteadyOrFed = [&](Value tile) {
    return isSteady(tile) || llvm::any_of(feeds, [&](Feed feed) { return feed.tile.getResult() == tile; });
  };
  SmallVector<ProductOp> products;
  loop.walk([&](ProductOp product) { products.push_back(product); });
  bool canAll = llvm::all_of(products, [&](ProductOp product) {
    Value sums = product.getSums();
    return product->getParentOp() == loop && placement.warpgroups.of(matrixShapeOf(sums)) && isSteady(sums) &&
           placement.of(sums)->sharedBytes == 0 && isSteadyOrFed(product.getLhs()) && isSteadyOrFed(product.getRhs());
  });
  // A thread must not end, nor call a function, while its registers are being written.
  if (!canAll || contains<array::CheckOp, array::NativeCallOp, array::PrintOp>(loop))
    products.clear();
  return products;
}

/// Each operand becomes a ring of stages. A trip waits for its own stage, starts to fill the one that the trip before
/// has finished with, and multiplies while that is on its way.
///
/// With products in flight, a trip starts its own first, and waits at its end for those of the trip before. The barrier
/// then tells only that the stage before that one is free, so the copies lead by one trip less.
class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, ArrayRef<Feed> feeds, int64_t stages, ArrayRef<ProductOp> inFlight)
      : loop(loop), feeds(feeds), stages(stages), inFlight(inFlight), builder(loop) {}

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
    int64_t ahead = stages - (inFlight.empty() ? 1 : 2);
    builder.repeat(builder.index(ahead), [&](Value early) {
      Value trip = builder.cast(early, type);
      fill(trip, builder.compare(arith::CmpIPredicate::ult, trip, trips), /*isOrdered=*/false);
    });

    builder.setInsertionPointToStart(loop.getBody());
    machine::AwaitCopiesOp::create(builder, ahead - 1);
    machine::BarrierOp::create(builder, /*threads=*/0);
    Value trip = builder.createOrFold<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
    Values picked = llvm::map_to_vector(
        rings, [&](Value ring) -> Value { return array::PickOp::create(builder, ring, 0, stageOf(trip)); });

    if (!inFlight.empty())
      builder.setInsertionPoint(loop.getBody()->getTerminator());
    Value lead = builder.constant(ahead, type);
    Value remaining = builder.createOrFold<arith::SubIOp>(trips, trip);
    fill(builder.createOrFold<arith::AddIOp>(trip, lead), builder.compare(arith::CmpIPredicate::ult, lead, remaining),
         /*isOrdered=*/true);
    if (!inFlight.empty())
      leaveInFlight(trips);
    for (auto [given, stage] : llvm::zip(feeds, picked)) {
      Feed feed = given;
      feed.step->erase();
      feed.tile.replaceAllUsesWith(stage);
      feed.tile.erase();
    }
  }

private:
  void leaveInFlight(Value trips) {
    for (ProductOp product : inFlight)
      product->setAttr(inFlightMark, builder.getUnitAttr());
    machine::AwaitProductsOp::create(builder, inFlight.size());

    // If a way around the loop joined it before the last wait, ptxas would make every `wgmma` wait for itself.
    builder.setInsertionPointAfter(loop);
    Values results = builder.branch(
        builder.isZero(trips), [&] { return Values(loop.getInitArgs()); },
        [&] {
          // The rings may be reused only once no warp multiplies from them.
          loop->moveBefore(machine::BarrierOp::create(builder, /*threads=*/0));
          return Values(loop.getResults());
        });
    for (auto [inside, outside] : llvm::zip(loop.getResults(), results))
      inside.replaceAllUsesExcept(outside, loop->getBlock()->getTerminator());
  }

  Value stageOf(Value trip) {
    return builder.cast(builder.remainder(trip, builder.constant(stages, trip.getType())), builder.getI32Type());
  }

  void fill(Value trip, Value exists, bool isOrdered) {
    builder.when(exists, [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), builder.createOrFold<arith::AddIOp>(trip, loop.getLowerBound()));
      Value stage = stageOf(trip);
      for (auto [feed, ring] : llvm::zip(feeds, rings)) {
        mapping.map(Feed(feed).tile.getResult(), ring);
        visitUsedValuesDefinedAbove(feed.step->getRegions(),
                                    [&](OpOperand *use) { builder.cloneSlice(use->get(), loop, mapping); });
        for (Value operand : feed.step->getOperands())
          builder.cloneSlice(operand, loop, mapping);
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
  ArrayRef<ProductOp> inFlight;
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
      if (feeds.empty())
        return;
      int64_t stages = fittingStages(kernel, loop, feeds, wanted ? wanted.getInt() : maxDefaultStages);
      SmallVector<ProductOp> inFlight;
      if (stages >= 3)
        inFlight = findProductsInFlight(loop, feeds, Placement(kernel));
      if (stages >= 2)
        Pipeliner(loop, feeds, stages, inFlight).run();
    });
  }
};

} // namespace
} // namespace kernelc::tile
