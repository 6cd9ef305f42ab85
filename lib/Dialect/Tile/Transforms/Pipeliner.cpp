#include "Pipeliner.h"

#include "Barriers.h"
#include "EpilogueCopier.h"
#include "Feeds.h"
#include "HeadStart.h"
#include "Products.h"
#include "Stages.h"
#include "TripLengths.h"
#include "Updates.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

/// One for each feed, or none.
SmallVector<BulkWindow> findBulkWindows(scf::ForOp loop, ArrayRef<Feed> feeds) {
  if (!canCopyInBulk(loop, feeds.size()))
    return {};
  SmallVector<BulkWindow> windows;
  for (Feed feed : feeds) {
    std::optional<BulkWindow> window = findReadWindow(feed.step, feed.tile);
    if (!window)
      return {};
    windows.push_back(*window);
  }
  return windows;
}

/// `ptxas` would move loaded sums to their registers inside the loop, and so make every `wgmma` wait for itself.
void renewIfLoaded(TileBuilder &builder, array::LocalOp sums) {
  if (llvm::none_of(sums->getUsers(), [](Operation *user) {
        auto store = dyn_cast<array::StoreOp>(user);
        return store && !matchPattern(store.getValue(), m_Constant());
      }))
    return;
  builder.forEach(sums.getShape(), [&](ValueRange at) {
    Value sum = array::LoadOp::create(builder, sums, at);
    array::StoreOp::create(builder, machine::RenewOp::create(builder, sum.getType(), sum), sums, at);
  });
}

class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, int64_t stages)
      : loop(loop), grid(loop->getParentOfType<array::GridOp>()), feeds(findFeeds(loop)), stages(stages),
        builder(loop) {
    if (stages >= 3)
      inFlight = findProductsInFlight(loop, feeds, Placement(loop->getParentOfType<array::KernelOp>()));
  }

  void run(Overlap overlap) {
    windows = findBulkWindows(loop, feeds);
    resizeTrips(loop, findResizableProduct(loop, feeds, inFlight), windows);
    Epilogue found = overlap == Overlap::Epilogue ? findEpilogue(loop) : Epilogue();
    makeRings();
    bool hasHeadStart = overlap != Overlap::None && bulk && tripsPerRefill == 1 && allowsHeadStart(loop, windows);
    if (hasHeadStart && !inFlight.empty() && (found.read || found.write) && canCopyInBulk(loop, 2))
      epilogue.emplace(builder, found, *bulk);
    buildPrologue(hasHeadStart);
    for (ProductOp product : inFlight)
      renewIfLoaded(builder, programLocalOf(product.getSums()));
    buildTrip();
    builder.setInsertionPointAfter(loop);
    if (!inFlight.empty())
      guardLoop();
    if (hasHeadStart)
      handOver();
    else
      finish();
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
    if (!windows.empty())
      bulk.emplace(builder, loop, windows, rings);
    if (bulk && !inFlight.empty() && stages >= usualStagesOfPart && isPart(loop))
      tripsInFlight = 2;
    ahead = stages - tripsInFlight - (inFlight.empty() || bulk ? 0 : 1);
    if (tripsInFlight > 1 && stages >= usualStagesOfBriefTrips && countMultiplications(inFlight) <= maxBriefTrip &&
        grid->getParentOp()->getAttrOfType<IntegerAttr>(warpsMark).getInt() == briefTripsPerRefill)
      tripsPerRefill = briefTripsPerRefill;
    else if (bulk)
      bulk->seekPartner();
    trips = builder.countRange(loop.getLowerBound(), loop.getUpperBound(), loop.getUnsignedCmp());
  }

  void buildPrologue(bool hasHeadStart) {
    // Trips that do more than start products are long enough to hide the zero fill.
    if (bulk && !inFlight.empty() && !hasHeadStart)
      bulk->seekShortBoxes();
    if (bulk)
      bulk->claimRings();
    auto start = [&] {
      if (bulk)
        bulk->open();
      forEarlyTrips([&](Value trip, Value exists) { fill(trip, exists, /*isOrdered=*/false); });
    };
    if (hasHeadStart)
      builder.when(buildIsFirstProgram(builder, grid), start);
    else
      start();
    if (bulk)
      bulk->clearRests();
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

  void finish() {
    // The rings may be reused only once no warp multiplies from them.
    if (!inFlight.empty() || bulk)
      machine::BarrierOp::create(builder, /*threads=*/0);
    if (bulk)
      bulk->close();
  }

  /// The arrivals stay open for the block's next program.
  void handOver() {
    bulk->keep(ahead);
    grid->getParentOp()->setAttr(machine::headStartMark, builder.getUnitAttr());
    bool overlapsLastTrip = !inFlight.empty() && tripsInFlight == 1;
    if (overlapsLastTrip)
      fillIdleStages();
    if (epilogue && epilogue->reads())
      builder.when(builder.isZero(trips), [&] { epilogue->startRead(); });
    if (epilogue)
      epilogue->await();
    if (!overlapsLastTrip)
      rewind();
    machine::BarrierOp::create(builder, /*threads=*/0);
    builder.when(builder.isZero(buildHasNextProgram(builder, grid)), [&] { bulk->close(); });
    passLoads(builder);
    whenNextProgram(builder, grid, loop, windows, [&](IRMapping next) {
      if (epilogue)
        epilogue->rewind();
      if (!overlapsLastTrip)
        return forEarlyTrips([&](Value trip, Value exists) { fillNext(next, trip, exists); });
      Value busy = lastStage();
      fillNext(
          next, busy,
          builder.compare(arith::CmpIPredicate::ult, busy, arith::MinUIOp::create(builder, trips, constant(ahead))));
    });
    if (epilogue)
      epilogue->replaceSteps();
  }

  /// Each trip has a barrier after the wait for its stage, so no thread still waits for one.
  void rewind() {
    builder.when(builder.both(buildHasNextProgram(builder, grid), builder.isZero(bulk->getWarp())), [&] {
      bulk->rewind(builder.index(0), stages,
                   builder.cast(builder.remainder(trips, constant(2 * stages)), builder.getI32Type()));
    });
  }

  /// While the last trip's products are in flight, the threads have time and only its stage is in use.
  void fillIdleStages() {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfter(loop);
    rewind();
    machine::BarrierOp::create(builder, /*threads=*/0);
    whenNextProgram(builder, grid, loop, windows, [&](IRMapping next) {
      Value busy = lastStage();
      forEarlyTrips([&](Value trip, Value exists) {
        fillNext(next, trip, builder.both(exists, builder.compare(arith::CmpIPredicate::ne, trip, busy)));
      });
    });
  }

  void fillNext(IRMapping &next, Value trip, Value exists) {
    builder.when(exists, [&] {
      next.map(loop.getInductionVar(), counterOf(trip));
      bulk->fillAlone(stageOf(trip), next);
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
      if (epilogue)
        epilogue->freeStage();
      machine::BarrierOp::create(builder, /*threads=*/0);
    }
    Value remaining = builder.createOrFold<arith::SubIOp>(trips, trip);
    fill(builder.createOrFold<arith::AddIOp>(trip, lead), builder.compare(arith::CmpIPredicate::ult, lead, remaining),
         /*isOrdered=*/true);
    // It follows the last operands. Any earlier, and it would wait longer for the stores of the program before.
    if (epilogue && epilogue->reads())
      builder.when(builder.compare(arith::CmpIPredicate::eq, remaining,
                                   arith::MinUIOp::create(builder, trips, constant(ahead + 1))),
                   [&] { epilogue->startRead(); });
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
  Value lastStage() {
    return builder.remainder(builder.createOrFold<arith::SubIOp>(trips, constant(1)), constant(stages));
  }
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
  std::optional<EpilogueCopier> epilogue;
};

} // namespace

void pipeline(scf::ForOp loop, int64_t stages, Overlap overlap) { Pipeliner(loop, stages).run(overlap); }

} // namespace kernelc::tile
