#include "Barriers.h"
#include "BulkCopies.h"
#include "Operands.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_PIPELINEPRODUCTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxDefaultStages = 4;
/// A trip that only starts products is short, so its copies have to lead by more of them.
constexpr int64_t maxDefaultStagesInFlight = 6;
/// A part of a program has the shortest trips, and a multiprocessor to itself. With so many stages it can spare one for
/// a second trip in flight, which keeps the tensor cores busy while it starts its copies.
constexpr int64_t maxDefaultStagesOfPart = 8;

bool isPart(scf::ForOp loop) { return loop->getParentOfType<array::KernelOp>()->hasAttr(machine::partsMark); }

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
  // A check before the step may be what keeps its loads in bounds.
  bool isGuarded = llvm::any_of(loop.getOps<array::CheckOp>(),
                                [&](array::CheckOp check) { return check->isBeforeInBlock(feed.step); });
  return !isGuarded &&
         !feed.step->walk([&](Operation *op) { return WalkResult(success(isHarmless(op))); }).wasInterrupted() &&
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

/// One for each feed, or none.
SmallVector<BulkWindow> findBulkWindows(scf::ForOp loop, ArrayRef<Feed> feeds) {
  if (!canCopyInBulk(loop, feeds.size()))
    return {};
  SmallVector<BulkWindow> windows;
  for (Feed feed : feeds) {
    std::optional<BulkWindow> window = findBulkWindow(feed.step, feed.tile);
    if (!window)
      return {};
    windows.push_back(*window);
  }
  return windows;
}

/// Each operand becomes a ring of stages. A trip waits for its own stage, starts to fill the one that the trip before
/// has finished with, and multiplies while that is on its way.
///
/// With products in flight, a trip starts its own first, waits for those of the trip before, and fills their stage
/// last. A bulk copy tells all threads of its arrival, so the trip's one barrier can come just before that. `cp.async`
/// needs it at the start, where it frees only the stage before, and so leads by one trip less.
class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, int64_t stages) : loop(loop), feeds(findFeeds(loop)), stages(stages), builder(loop) {
    if (stages >= 3)
      inFlight = findProductsInFlight(loop, feeds, Placement(loop->getParentOfType<array::KernelOp>()));
  }

  void run() {
    buildPrologue();
    buildTrip();
    builder.setInsertionPointAfter(loop);
    if (!inFlight.empty())
      guardLoop();
    // The rings may be reused only once no warp multiplies from them.
    if (!inFlight.empty() || bulk)
      machine::BarrierOp::create(builder, /*threads=*/0);
    if (bulk)
      bulk->close();
    if (bulk && isPart(loop))
      copyLoopIf(bulk->isInStep());
  }

private:
  void buildPrologue() {
    for (Feed feed : feeds) {
      SmallVector<int64_t> shape = {stages};
      llvm::append_range(shape, feed.tile.getShape());
      rings.push_back(builder.local(feed.tile.getType().getElementType(), shape));
      rings.back().getDefiningOp()->setAttr(machine::stagedMark, builder.getUnitAttr());
    }
    if (SmallVector<BulkWindow> windows = findBulkWindows(loop, feeds); !windows.empty())
      bulk.emplace(builder, loop, windows, rings);
    if (bulk && !inFlight.empty() && stages >= maxDefaultStagesOfPart && isPart(loop))
      tripsInFlight = 2;
    ahead = stages - tripsInFlight - (inFlight.empty() || bulk ? 0 : 1);

    trips = builder.countRange(loop.getLowerBound(), loop.getUpperBound(), loop.getUnsignedCmp());
    builder.repeat(builder.index(ahead), [&](Value early) {
      Value trip = builder.cast(early, trips.getType());
      fill(trip, builder.compare(arith::CmpIPredicate::ult, trip, trips), /*isOrdered=*/false);
    });
  }

  void buildTrip() {
    builder.setInsertionPointToStart(loop.getBody());
    Value trip = builder.createOrFold<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
    Value stage = stageOf(trip);
    if (bulk)
      bulk->await(stage, builder.cast(builder.quotient(trip, constant(stages)), builder.getI32Type()));
    else
      machine::AwaitCopiesOp::create(builder, ahead - 1);
    bool waitsLate = bulk && !inFlight.empty();
    if (!waitsLate)
      machine::BarrierOp::create(builder, /*threads=*/0);
    Values picked =
        llvm::map_to_vector(rings, [&](Value ring) -> Value { return array::PickOp::create(builder, ring, 0, stage); });

    if (!inFlight.empty())
      builder.setInsertionPoint(loop.getBody()->getTerminator());
    if (waitsLate) {
      machine::AwaitProductsOp::create(builder, tripsInFlight * inFlight.size());
      machine::BarrierOp::create(builder, /*threads=*/0);
    }
    Value lead = constant(ahead), remaining = builder.createOrFold<arith::SubIOp>(trips, trip);
    fill(builder.createOrFold<arith::AddIOp>(trip, lead), builder.compare(arith::CmpIPredicate::ult, lead, remaining),
         /*isOrdered=*/true);
    if (!inFlight.empty() && !waitsLate)
      machine::AwaitProductsOp::create(builder, inFlight.size());
    for (ProductOp product : inFlight)
      product->setAttr(inFlightMark, builder.getUnitAttr());

    for (auto [feed, operand] : llvm::zip(feeds, picked)) {
      feed.step->erase();
      feed.tile.replaceAllUsesWith(operand);
      feed.tile.erase();
    }
  }

  /// If a way around the loop joined it before the last wait, ptxas would make every `wgmma` wait for itself.
  void guardLoop() {
    Values results = builder.branch(
        builder.isZero(trips), [&] { return Values(loop.getInitArgs()); },
        [&] {
          loop->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
          return Values(loop.getResults());
        });
    for (auto [inside, outside] : llvm::zip(loop.getResults(), results))
      inside.replaceAllUsesExcept(outside, loop->getBlock()->getTerminator());
  }

  /// The trips of a part are so short that they would feel even the jumps over a partner's code.
  void copyLoopIf(Value isInStep) {
    if (!isInStep)
      return;
    builder.setInsertionPoint(loop);
    auto copy = [&] { return Values(builder.clone(*loop)->getResults()); };
    loop.replaceAllUsesWith(builder.branch(isInStep, copy, copy));
    loop.erase();
  }

  Value constant(int64_t number) { return builder.constant(number, trips.getType()); }
  Value stageOf(Value trip) { return builder.cast(builder.remainder(trip, constant(stages)), builder.getI32Type()); }

  void fill(Value trip, Value exists, bool isOrdered) {
    builder.when(exists, [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), builder.createOrFold<arith::AddIOp>(trip, loop.getLowerBound()));
      if (!bulk)
        return fillBySteps(stageOf(trip), mapping, isOrdered);
      bulk->fill(stageOf(trip), mapping, /*isRefill=*/isOrdered);
    });
    if (!bulk)
      machine::CommitCopiesOp::create(builder);
  }

  void fillBySteps(Value stage, IRMapping &mapping, bool isOrdered) {
    for (auto [feed, ring] : llvm::zip(feeds, rings)) {
      mapping.map(feed.tile.getResult(), ring);
      visitUsedValuesDefinedAbove(feed.step->getRegions(),
                                  [&](OpOperand *use) { cloneSlice(builder, use->get(), loop, mapping); });
      for (Value operand : feed.step->getOperands())
        cloneSlice(builder, operand, loop, mapping);
      builder.clone(*feed.step, mapping)->walk([&](Operation *op) {
        if (auto store = dyn_cast<array::StoreOp>(op))
          store->insertOperands(store.getIndices().getBeginOperandIndex(), stage);
        if (isOrdered && isa<EachOp>(op))
          op->setAttr(orderedMark, builder.getUnitAttr());
      });
    }
  }

  scf::ForOp loop;
  SmallVector<Feed> feeds;
  int64_t stages;
  SmallVector<ProductOp> inFlight;
  int64_t tripsInFlight = 1;
  /// How many trips the copies lead by.
  int64_t ahead = 0;
  TileBuilder builder;
  Values rings;
  Value trips;
  std::optional<BulkCopier> bulk;
};

/// Tries it on a copy of the kernel.
bool stagesFit(array::KernelOp kernel, scf::ForOp loop, int64_t stages) {
  IRMapping mapping;
  OwningOpRef<array::KernelOp> trial = cast<array::KernelOp>(kernel->clone(mapping));
  Pipeliner(cast<scf::ForOp>(mapping.lookup(loop.getOperation())), stages).run();
  return fitsSharedMemory(*trial);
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

    // Only innermost loops, since batches of copies are counted by thread and not by loop.
    auto wanted = kernel->getAttrOfType<IntegerAttr>(stagesMark);
    kernel.walk([&](scf::ForOp loop) {
      if (contains<machine::CommitCopiesOp, machine::BulkAwaitOp>(loop) || findFeeds(loop).empty())
        return;
      bool isInFlight = !findProductsInFlight(loop, findFeeds(loop), Placement(kernel)).empty();
      int64_t usual = maxDefaultStages;
      if (isInFlight)
        usual = isPart(loop) ? maxDefaultStagesOfPart : maxDefaultStagesInFlight;
      int64_t stages = wanted ? wanted.getInt() : usual;
      while (stages >= 2 && !stagesFit(kernel, loop, stages))
        --stages;
      if (stages >= 2)
        Pipeliner(loop, stages).run();
    });
  }
};

} // namespace
} // namespace kernelc::tile
