#include "Barriers.h"
#include "HeadStart.h"
#include "Operands.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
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
/// The trips of the smallest parts are shorter than a barrier and a copy. So they refill only after several, with a
/// warp for each stage.
constexpr int64_t maxDefaultStagesOfFinePart = 14, tripsPerFineRefill = 4;

bool isFinePart(scf::ForOp loop) { return loop->getParentOfType<array::KernelOp>()->hasAttr(machine::fineMark); }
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
  Pipeliner(scf::ForOp loop, int64_t stages)
      : loop(loop), grid(loop->getParentOfType<array::GridOp>()), feeds(findFeeds(loop)), stages(stages),
        builder(loop) {
    if (stages >= 3)
      inFlight = findProductsInFlight(loop, feeds, Placement(loop->getParentOfType<array::KernelOp>()));
  }

  void run(bool wantsHeadStart) {
    makeRings();
    bool hasHeadStart = wantsHeadStart && bulk && tripsPerRefill == 1 && allowsHeadStart(loop, windows);
    buildPrologue(hasHeadStart);
    buildTrip();
    builder.setInsertionPointAfter(loop);
    if (!inFlight.empty())
      guardLoop();
    // The rings may be reused only once no warp multiplies from them.
    if (!inFlight.empty() || bulk)
      machine::BarrierOp::create(builder, /*threads=*/0);
    if (bulk)
      bulk->close();
    if (hasHeadStart)
      startNextProgram();
    if (bulk && isPart(loop))
      copyLoopIf(bulk->isInStep());
  }

private:
  void makeRings() {
    for (Feed feed : feeds) {
      SmallVector<int64_t> shape = {stages};
      llvm::append_range(shape, feed.tile.getShape());
      rings.push_back(builder.local(feed.tile.getType().getElementType(), shape));
      rings.back().getDefiningOp()->setAttr(machine::stagedMark, builder.getUnitAttr());
    }
    windows = findBulkWindows(loop, feeds);
    if (!windows.empty())
      bulk.emplace(builder, loop, windows, rings);
    if (bulk && !inFlight.empty() && stages >= maxDefaultStagesOfPart && isPart(loop))
      tripsInFlight = 2;
    ahead = stages - tripsInFlight - (inFlight.empty() || bulk ? 0 : 1);
    if (tripsInFlight > 1 && stages >= maxDefaultStagesOfFinePart && isFinePart(loop) &&
        grid->getParentOp()->getAttrOfType<IntegerAttr>(warpsMark).getInt() == tripsPerFineRefill)
      tripsPerRefill = tripsPerFineRefill;
    else if (bulk)
      bulk->seekPartner();
    trips = builder.countRange(loop.getLowerBound(), loop.getUpperBound(), loop.getUnsignedCmp());
  }

  void buildPrologue(bool hasHeadStart) {
    if (bulk)
      bulk->claimRings();
    auto start = [&] {
      if (bulk)
        bulk->open(/*meetsPartner=*/true);
      forEarlyTrips([&](Value trip, Value exists) { fill(trip, exists, /*isOrdered=*/false); });
    };
    if (hasHeadStart)
      builder.when(buildIsFirstProgram(builder, grid), start);
    else
      start();
  }

  void forEarlyTrips(function_ref<void(Value, Value)> body) {
    builder.repeat(builder.index(llvm::divideCeilSigned(ahead, tripsPerRefill)), [&](Value early) {
      Value trip = builder.cast(early, trips.getType()), limit = trips;
      if (tripsPerRefill > 1) {
        trip = builder.add(builder.multiply(trip, tripsPerRefill), ownTrip());
        limit = arith::MinUIOp::create(builder, trips, constant(ahead));
      }
      body(trip, builder.compare(arith::CmpIPredicate::ult, trip, limit));
    });
  }

  void startNextProgram() {
    bulk->keep(ahead);
    grid->getParentOp()->setAttr(machine::headStartMark, builder.getUnitAttr());
    whenNextProgram(builder, grid, loop, windows, [&](IRMapping next) {
      bulk->open(/*meetsPartner=*/false);
      forEarlyTrips([&](Value trip, Value exists) {
        builder.when(exists, [&] {
          next.map(loop.getInductionVar(), counterOf(trip));
          bulk->fillAlone(stageOf(trip), next);
        });
      });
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
    if (tripsPerRefill == 1)
      refill(trip, constant(ahead), waitsLate);
    else
      builder.when(
          builder.isZero(builder.both(arith::AddIOp::create(builder, trip, constant(1)), constant(tripsPerRefill - 1))),
          [&] { refill(trip, builder.subtract(constant(ahead), ownTrip()), waitsLate); });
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

  void refill(Value trip, Value lead, bool waitsForProducts) {
    if (waitsForProducts) {
      machine::AwaitProductsOp::create(builder, tripsInFlight * inFlight.size());
      machine::BarrierOp::create(builder, /*threads=*/0);
    }
    Value remaining = builder.createOrFold<arith::SubIOp>(trips, trip);
    fill(builder.createOrFold<arith::AddIOp>(trip, lead), builder.compare(arith::CmpIPredicate::ult, lead, remaining),
         /*isOrdered=*/true);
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
  Value counterOf(Value trip) { return builder.createOrFold<arith::AddIOp>(trip, loop.getLowerBound()); }
  /// Of those that one refill is for.
  Value ownTrip() { return builder.cast(bulk->getWarp(), trips.getType()); }
  Value stageOf(Value trip) { return builder.cast(builder.remainder(trip, constant(stages)), builder.getI32Type()); }

  void fill(Value trip, Value exists, bool isOrdered) {
    builder.when(exists, [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), counterOf(trip));
      if (!bulk)
        return fillBySteps(stageOf(trip), mapping, isOrdered);
      if (tripsPerRefill > 1)
        return bulk->fillByWarp(stageOf(trip), mapping);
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
  array::GridOp grid;
  SmallVector<Feed> feeds;
  SmallVector<BulkWindow> windows;
  int64_t stages;
  SmallVector<ProductOp> inFlight;
  int64_t tripsInFlight = 1, tripsPerRefill = 1;
  /// How many trips the copies lead by.
  int64_t ahead = 0;
  TileBuilder builder;
  Values rings;
  Value trips;
  std::optional<BulkCopier> bulk;
};

/// Tries it on a copy of the kernel.
OwningOpRef<array::KernelOp> tryPipeline(scf::ForOp loop, int64_t stages, bool wantsHeadStart) {
  IRMapping mapping;
  OwningOpRef<array::KernelOp> trial = cast<array::KernelOp>(loop->getParentOfType<array::KernelOp>()->clone(mapping));
  Pipeliner(cast<scf::ForOp>(mapping.lookup(loop.getOperation())), stages).run(wantsHeadStart);
  return trial;
}

int64_t chooseStages(scf::ForOp loop) {
  auto kernel = loop->getParentOfType<array::KernelOp>();
  int64_t stages = maxDefaultStages;
  if (auto wanted = kernel->getAttrOfType<IntegerAttr>(stagesMark))
    stages = wanted.getInt();
  else if (!findProductsInFlight(loop, findFeeds(loop), Placement(kernel)).empty())
    stages = isFinePart(loop) ? maxDefaultStagesOfFinePart
             : isPart(loop)   ? maxDefaultStagesOfPart
                              : maxDefaultStagesInFlight;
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

    // Only innermost loops, since batches of copies are counted by thread and not by loop.
    int64_t fedLoops = 0;
    kernel.walk([&](scf::ForOp loop) { fedLoops += !findFeeds(loop).empty(); });
    kernel.walk([&](scf::ForOp loop) {
      if (contains<machine::CommitCopiesOp, machine::BulkAwaitOp>(loop) || findFeeds(loop).empty())
        return;
      if (int64_t stages = chooseStages(loop); stages >= 2) {
        bool wantsHeadStart = fedLoops == 1 && repaysHeadStart(loop, stages);
        Pipeliner(loop, stages).run(wantsHeadStart);
      }
    });
  }
};

} // namespace
} // namespace kernelc::tile
