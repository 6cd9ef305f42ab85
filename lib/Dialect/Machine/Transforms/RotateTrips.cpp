// In an all-pairs loop, every thread adds to the same elements in each trip. Summing those across the warp takes five
// rounds of shuffles. Instead the threads form a ring, and each starts a chunk of trips at its own place:
//
//     step        0  1  2  3
//     thread 0    0  1  2  3      The sum for a trip goes with it, from each thread to the one before. After a lap it
//     thread 1    1  2  3  0      is complete, and back at the thread where it started, which adds it to memory.
//     thread 2    2  3  0  1
//     thread 3    3  0  1  2

#include "Adds.h"
#include "RingLoops.h"
#include "RowAccesses.h"
#include "ZeroGuards.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_ROTATETRIPS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;
using Values = SmallVector<Value>;
/// A run, and a position in it.
using Place = std::pair<unsigned, int64_t>;

/// Each takes 8 KB of a block's shared memory.
constexpr unsigned maxBuffers = 2;
/// Of a block, for which there are buffers.
constexpr int64_t maxThreads = 256;
/// With so few elements, atomics wait for each other. Fewer requests are then worth some shuffles.
constexpr int64_t mostCrowdedTrips = 1024;
constexpr int64_t maxUnrolledSize = 2000;
constexpr int64_t maxUnrolledSteps = 16;

class Rotator {
public:
  Rotator(scf::ForOp loop, const Uniformity &alongRow) : loop(loop), alongRow(alongRow), builder(loop) {}

  /// The loop itself stays, for threads that form no ring.
  void run() {
    Type type = builder.getI32Type();
    ring = RingOp::create(builder, type, type, builder.getI1Type(), findSharedInputs(loop, alongRow));
    auto branch = scf::IfOp::create(builder, ring.getIsRing(), yielding([&] { return runLaps(); }),
                                    yielding([&] { return Values(loop.getInitArgs()); }));
    loop.replaceAllUsesWith(branch);
    loop->moveBefore(branch.elseYield());
    branch.elseYield()->setOperands(loop.getResults());
    loop->setAttr(unrollMark, builder.getI32IntegerAttr(1));
    loop.walk([](AddOp add) { add.setSharing(array::Sharing::Unknown); });
    combineScatteredAdds(*crowdedAdds, runs, [](AddOp) { return true; });
  }

private:
  /// The loads of one trip that the ring's threads made for each other.
  struct SharedLoads {
    ArrayRef<LoadOp> loads;
    Value pointer;
  };

  std::function<void(OpBuilder &, Location)> yielding(const std::function<Values()> &fill) {
    return [this, fill](OpBuilder &, Location) { scf::YieldOp::create(builder, fill()); };
  }

  Value number(int64_t value) { return builder.constant(value, builder.getI32Type()); }

  Values runLaps() {
    size = builder.named(math::CtPopOp::create(builder, ring.getThreads()), "ring_size");
    Value upper = builder.max(loop.getUpperBound(), loop.getLowerBound());
    auto body = [&](OpBuilder &, Location, Value counter, ValueRange carried) {
      chunk = builder.named(counter, "chunk");
      left = builder.named(builder.subtract(upper, chunk), "trips_left");
      scf::YieldOp::create(builder, runLap(carried));
    };
    // Counted without a sign, the end of the last chunk cannot overflow.
    auto laps = scf::ForOp::create(builder, loop.getLowerBound(), upper, size, loop.getInitArgs(), body,
                                   /*unsignedCmp=*/true);
    laps->setAttr(unrollMark, builder.getI32IntegerAttr(1));
    return laps.getResults();
  }

  /// A whole chunk first gets a quick lap. A thread past the last trip loads for that one, and its
  /// sums stay zero.
  Values runLap(ValueRange carried) {
    Value ownTrip = builder.named(builder.add(chunk, builder.min(ring.getPlace(), builder.add(left, -1))), "own_trip");
    shareLoads(ownTrip);
    findAdds();

    auto undone = [&] {
      Values results(carried);
      for (AddOp add : llvm::make_second_range(adds))
        results.push_back(arith::ConstantOp::create(builder, builder.getZeroAttr(add.getScalarType())));
      results.push_back(builder.constant(1, builder.getI1Type()));
      return results;
    };
    Value isWhole = builder.compare(Predicate::sge, left, size);
    ValueRange quick =
        scf::IfOp::create(builder, isWhole, yielding([&] { return runQuickly(carried); }), yielding(undone))
            .getResults();
    ValueRange results = scf::IfOp::create(builder, quick.back(), yielding([&] { return runCarefully(carried); }),
                                           yielding([&] { return Values(quick.drop_back()); }))
                             .getResults();

    addToMemory(results.drop_front(carried.size()), ownTrip);
    return results.take_front(carried.size());
  }

  void addToMemory(ValueRange totals, Value ownTrip) {
    OpBuilder::InsertionGuard guard(builder);
    Value isCrowded = builder.compare(Predicate::sle, loop.getUpperBound(), number(mostCrowdedTrips));
    auto branch = scf::IfOp::create(builder, isCrowded, /*withElseRegion=*/true);
    builder.setInsertionPoint(branch);
    SmallVector<std::pair<Value, Value>> places;
    for (AddOp add : llvm::make_second_range(adds))
      places.emplace_back(computeAt(builder, add.getBase(), loop, ownTrip),
                          computeAt(builder, add.getOffset(), loop, ownTrip));
    for (scf::YieldOp end : {branch.thenYield(), branch.elseYield()}) {
      builder.setInsertionPoint(end);
      for (auto [total, place] : llvm::zip(totals, places))
        AddOp::create(builder, total, place.first, place.second, array::Sharing::Unknown);
    }
    crowdedAdds = branch.thenBlock();
  }

  /// Gives the results of `runSteps`, and then whether they are in doubt.
  Values runQuickly(ValueRange carried) {
    int64_t copies = containsSlowPath(loop) ? 1 : llvm::bit_floor<uint64_t>(maxUnrolledSize / sizeOf(loop));
    auto [steps, results] = runSteps(carried, std::clamp<int64_t>(copies, 1, maxUnrolledSteps),
                                     [&](Value trip, ValueRange values) { return runTrip(trip, values); });
    Value hasNan = builder.constant(0, builder.getI1Type());
    if (dropZeroGuards(steps)) {
      for (Value result : results)
        if (isa<FloatType>(result.getType()))
          hasNan = builder.either(math::IsNaNOp::create(builder, result), hasNan);
      hasNan = RingAnyOp::create(builder, builder.getI1Type(), ring.getThreads(), hasNan);
    }
    results.push_back(hasNan);
    return results;
  }

  Values runCarefully(ValueRange carried) {
    auto runIfReached = [&](Value trip, ValueRange values) -> Values {
      return scf::IfOp::create(builder, builder.compare(Predicate::slt, trip, left),
                               yielding([&] { return runTrip(trip, values); }),
                               yielding([&] { return Values(values); }))
          .getResults();
    };
    return runSteps(carried, 1, runIfReached).second;
  }

  /// Gives the loop, and its results followed by the sums for the thread's own trip. `run` counts trips from the chunk.
  std::pair<scf::ForOp, Values> runSteps(ValueRange carried, int64_t copies,
                                         function_ref<Values(Value, ValueRange)> run) {
    for (auto &[place, add] : adds)
      sums[place] = builder.named(SumOp::create(builder, SumType::get(add.getScalarType())), "travelling");
    auto passSums = [&] {
      for (Place place : adds.keys())
        RingPassOp::create(builder, ring.getThreads(), sums[place]);
    };
    auto body = [&](OpBuilder &, Location, Value counter, ValueRange values) {
      // The assembler cuts the code at the first shuffle, and there it is in the way of nothing.
      passSums();
      step = counter;
      Value ahead = builder.add(ring.getPlace(), step);
      Value isFirstTime = builder.compare(Predicate::slt, ahead, size);
      Values next = run(arith::SelectOp::create(builder, isFirstTime, ahead, builder.subtract(ahead, size)), values);
      scf::YieldOp::create(builder, next);
    };
    auto steps = scf::ForOp::create(builder, number(0), size, number(1), carried, body);
    steps->setAttr(unrollMark, builder.getI32IntegerAttr(int32_t(copies)));
    passSums();
    Values results(steps.getResults());
    for (Place place : adds.keys())
      results.push_back(TotalOp::create(builder, sums[place]));
    return {steps, results};
  }

  Values runTrip(Value tripInChunk, ValueRange carried) {
    IRMapping copies;
    copies.map(loop.getInductionVar(), builder.add(chunk, tripInChunk));
    copies.map(loop.getRegionIterArgs(), carried);
    for (auto [loads, pointer] : shared) {
      SmallVector<Type> types(llvm::bit_ceil(loads.size()), LoadOp(loads.front()).getType());
      auto wide = WideLoadOp::create(builder, types, pointer, builder.multiply(step, std::ssize(types)), Value());
      for (auto [load, value] : llvm::zip(loads, wide.getValues()))
        copies.map(load->getResult(0), value);
    }
    for (Operation &op : loop.getBody()->without_terminator())
      if (!isa<LoadOp>(op) || !copies.contains(op.getResult(0)))
        builder.clone(op, copies);

    Values results =
        llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) { return copies.lookupOrDefault(value); });
    loop.walk([&](AddOp add) {
      auto copy = cast<AddOp>(copies.lookup(add.getOperation()));
      IndexBuilder inside(copy);
      IncreaseOp::create(inside, sums[placeOf(add)], copy.getValue());
      copy.erase();
    });
    return results;
  }

  /// Each thread loads for its own trip what all are sure to read in it.
  void shareLoads(Value ownTrip) {
    for (LoadOp load : loop.getOps<LoadOp>())
      if (dependsOnTripAlone(load, loop, alongRow) && array::byteSize(load.getType()) >= 4)
        loadsByType[load.getType()].push_back(load);
    for (auto &[type, loads] : loadsByType) {
      size_t width = wideBytes / array::byteSize(type);
      for (size_t first = 0; first < loads.size() && shared.size() < maxBuffers; first += width) {
        ArrayRef<LoadOp> group = ArrayRef(loads).drop_front(first).take_front(width);
        Values values =
            llvm::map_to_vector(group, [&](LoadOp load) { return computeAt(builder, load, loop, ownTrip); });
        values.resize(llvm::bit_ceil(values.size()), Value(values.back()));
        Value pointer = RingShareOp::create(builder, PointerType::get(type), ring.getThreads(), values, shared.size());
        shared.push_back({group, builder.named(pointer, "ring")});
      }
    }
  }

  Place placeOf(AddOp add) {
    auto [run, position] = runs.placeOf(add);
    return {run, position};
  }

  void findAdds() {
    loop.walk([&](AddOp add) { adds.try_emplace(placeOf(add), add); });
  }

  scf::ForOp loop;
  const Uniformity &alongRow;
  IndexBuilder builder;
  Runs runs;
  /// One for each element that a trip adds to, and the sum that stands for it in the steps being built.
  llvm::MapVector<Place, AddOp> adds;
  DenseMap<Place, Value> sums;
  llvm::MapVector<Type, SmallVector<LoadOp>> loadsByType;
  SmallVector<SharedLoads> shared;
  Block *crowdedAdds = nullptr;
  RingOp ring;
  Value size;
  Value chunk;
  Value left;
  Value step;
};

/// A small ring would hold up the whole launch, so the last two warps of a row share their points evenly. The last
/// threads of both stop early, and those of the last warp take earlier points.
void balanceLastWarps(scf::ForOp row) {
  IndexBuilder builder(row);
  auto number = [&](int64_t value) { return builder.constant(value, builder.getI32Type()); };
  auto inWarp = [&](Value value) { return builder.both(value, number(warpSize - 1)); };
  Value count = row.getUpperBound(), lastWarp = builder.roundDown(count, warpSize);
  Value vacant = builder.min(inWarp(builder.subtract(number(0), count)), lastWarp);
  Value keepsLane = builder.isZero(inWarp(row.getStep()));
  Value idle = builder.named(
      arith::SelectOp::create(builder, keepsLane, builder.quotient(vacant, number(2)), number(0)), "idle_threads");
  Value stopsEarly = builder.compare(Predicate::sge, builder.add(inWarp(row.getLowerBound()), idle), number(warpSize));
  row.setUpperBound(
      arith::SelectOp::create(builder, stopsEarly, builder.subtract(lastWarp, idle), builder.add(count, idle)));

  builder.setInsertionPointToStart(row.getBody());
  Value thread = row.getInductionVar();
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(thread.getUses()));
  Value point = arith::SelectOp::create(builder, builder.compare(Predicate::sge, thread, lastWarp),
                                        builder.subtract(thread, idle), thread);
  point.setLoc(thread.getLoc());
  thread.setLoc(builder.getLoc());
  for (OpOperand *use : uses)
    use->set(point);
}

struct RotateTrips : impl::RotateTripsBase<RotateTrips> {
  void getDependentDialects(DialectRegistry &registry) const override {
    RotateTripsBase::getDependentDialects(registry);
    registry.insert<math::MathDialect>();
  }

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.getThreadsPerPoint() || function.getPointsPerThread() > 1 ||
        llvm::product_of(function.getBlockShapeAttr().asArrayRef()) > maxThreads)
      return;
    for (AlignedOp aligned : function.getOps<AlignedOp>()) {
      cast<scf::IfOp>(*aligned->user_begin()).getThenRegion().walk([&](scf::ForOp row) {
        if (!row->hasAttr(rowLoopMark) || !containsLoop(row))
          return;
        Uniformity alongRow(cast<BlockArgument>(row.getInductionVar()));
        row.getBody()->walk([&](scf::ForOp loop) {
          if (suitsRing(loop, alongRow)) {
            Rotator(loop, alongRow).run();
            if (sizeOf(loop) <= maxUnrolledSize / maxUnrolledSteps)
              function.setResidentThreads(fewResidentThreads);
          }
        });
        // Native code may count on which thread has which point.
        if (contains<RingOp>(row) && !contains<CallOp>(row))
          balanceLastWarps(row);
      });
    }
  }
};

} // namespace
} // namespace kernelc::machine
