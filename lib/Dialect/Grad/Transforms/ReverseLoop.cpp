// The three ways to reverse a loop: in its own order if it only accumulates, last to first if a trip needs nothing from
// the one before, and otherwise from checkpoints.

#include "Accumulation.h"
#include "Checkpoints.h"
#include "Structure.h"
#include "Transposer.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::grad {
namespace {

using Values = SmallVector<Value>;

/// More trips than this would take days.
constexpr unsigned maxTripBits = 48;
constexpr int64_t threadsOfTileProgram = 32;

Values concatenate(ValueRange first, ValueRange second) {
  Values both(first);
  llvm::append_range(both, second);
  return both;
}

class LoopReverser {
public:
  LoopReverser(Transposer &transposer, LoopLikeOpInterface loop, GradientBuilder &gradients)
      : transposer(transposer), builder(transposer.builder), primals(transposer.primals),
        recomputer(transposer.recomputer), gradients(gradients), loop(loop), counted(dyn_cast<scf::ForOp>(*loop)),
        repeated(dyn_cast<scf::WhileOp>(*loop)), slice(transposer.sliceForReversing(loop)),
        state(slice.filter(loop.getRegionIterArgs(), /*tangents=*/false)),
        carried(slice.filter(loop.getRegionIterArgs(), /*tangents=*/true)), outer(slice.outerTangents()) {
    for (Value local : slice.getLocals()) {
      auto changesIt = [&](OpOperand *use) { return writes(*use) && loop->isAncestor(use->getOwner()); };
      if (!loop->isAncestor(local.getDefiningOp()) && llvm::any_of(usesThroughViews(local), changesIt))
        changedLocals.push_back(local);
    }
  }

  void run() {
    std::optional<Values> sums = changedLocals.empty() ? resultsIfOnlyAccumulating(loop, carried, slice) : std::nullopt;
    Values results;
    if (sums)
      results = inOwnOrder(gradientsOrZero(gradients, *sums));
    else if (counted && state.empty() && changedLocals.empty())
      results = lastToFirst();
    else
      results = fromCheckpoints();
    if (results.empty())
      return;
    for (auto [tangent, gradient] : llvm::zip(outer, ValueRange(results).take_back(outer.size())))
      gradients.set(tangent, gradient);
    addGradients(gradients, atCarried(carried, loop.getInits()), ValueRange(results).take_front(carried.size()));
  }

private:
  /// What reversing one trip gives.
  struct Trip {
    /// Those of `carried` at its start, and then those of `outer`.
    Values gradients;
    Values nextState;
    /// Null for a `for`.
    Value continues;
  };

  Values atCarried(ValueRange arguments, ValueRange values) {
    return atPositionsOf(arguments, values, counted ? 1 : 0);
  }
  Values firstState() { return recomputer.lookUp(atCarried(state, loop.getInits())); }
  Values nextState() { return recomputer.lookUp(atCarried(state, loop.getYieldedValues())); }
  Value lower() { return primals.lookupOrDefault(counted.getLowerBound()); }
  Value upper() { return primals.lookupOrDefault(counted.getUpperBound()); }

  /// What the last trip starts from. That of a `while` ends at its condition, which passes the results' gradients in.
  Values finalGradients() {
    GradientBuilder none(builder, primals);
    Values atEnd =
        counted ? gradientsOrZero(gradients, atCarried(carried, loop->getResults())) : gradientsOrZero(none, carried);
    return concatenate(atEnd, gradientsOrZero(gradients, outer));
  }

  Trip reverseTrip(ValueRange current, ValueRange later) {
    primals.map(state, current);
    GradientBuilder inner = transposer.fork(outer, later.drop_front(carried.size()));
    Block &first = loop->getRegion(0).front();
    Transposer::Snapshots snapshots = transposer.sweep(first, slice);
    Trip trip;
    if (counted) {
      trip.nextState = nextState();
      addGradients(inner, atCarried(carried, loop.getYieldedValues()), later.take_front(carried.size()));
    } else {
      reverseAfterCondition(trip, inner, later.take_front(carried.size()));
    }
    transposer.unwind(first, snapshots, inner);
    trip.gradients = gradientsOrZero(inner, concatenate(carried, outer));
    return trip;
  }

  void reverseAfterCondition(Trip &trip, GradientBuilder &inner, ValueRange later) {
    scf::ConditionOp test = repeated.getConditionOp();
    auto passed = llvm::filter_to_vector(ValueRange(repeated.getAfterArguments()), [&](Value argument) {
      return isTangent(argument) &&
             (slice.contains(argument) || slice.contains(atPositionsOf(argument, loop->getResults()).front()));
    });
    Values outerSoFar = gradientsOrZero(inner, outer);
    auto goesOn = [&](OpBuilder &, Location) {
      primals.map(repeated.getAfterArguments(), recomputer.lookUp(test.getArgs()));
      GradientBuilder body = transposer.fork(outer, outerSoFar);
      Transposer::Snapshots snapshots = transposer.sweep(*repeated.getAfterBody(), slice);
      Values next = nextState();
      addGradients(body, atCarried(carried, loop.getYieldedValues()), later);
      transposer.unwind(*repeated.getAfterBody(), snapshots, body);
      scf::YieldOp::create(builder, concatenate(gradientsOrZero(body, concatenate(passed, outer)), next));
    };
    auto ends = [&](OpBuilder &, Location) {
      Values ofResults = gradientsOrZero(gradients, atPositionsOf(passed, loop->getResults()));
      scf::YieldOp::create(builder, concatenate(concatenate(ofResults, outerSoFar), recomputer.lookUp(state)));
    };
    trip.continues = primals.lookupOrDefault(test.getCondition());
    ValueRange results = scf::IfOp::create(builder, trip.continues, goesOn, ends).getResults();
    for (auto [tangent, gradient] : llvm::zip(outer, results.drop_front(passed.size())))
      inner.set(tangent, gradient);
    addGradients(inner, atPositionsOf(passed, test.getArgs()), results.take_front(passed.size()));
    trip.nextState = results.take_back(state.size());
  }

  ValueRange buildFor(ValueRange start, function_ref<Values(Value, ValueRange)> body) {
    auto fill = [&](OpBuilder &, Location, Value counter, ValueRange arguments) {
      counter.setLoc(counted.getInductionVar().getLoc());
      scf::YieldOp::create(builder, body(counter, arguments));
    };
    Value step = primals.lookupOrDefault(counted.getStep());
    return scf::ForOp::create(builder, loop.getLoc(), lower(), upper(), step, start, fill, counted.getUnsignedCmp())
        .getResults();
  }

  Values inOwnOrder(ValueRange ofSums) {
    emitRemark(loop.getLoc(), "this loop only accumulates, so its gradient runs it once more and stores nothing");
    Value continues;
    auto runTrip = [&](ValueRange arguments) {
      Trip trip =
          reverseTrip(arguments.take_front(state.size()), concatenate(ofSums, arguments.drop_front(state.size())));
      continues = trip.continues;
      return concatenate(trip.nextState, ValueRange(trip.gradients).drop_front(carried.size()));
    };
    Values start = concatenate(firstState(), gradientsOrZero(gradients, outer));
    ValueRange results;
    if (counted) {
      results = buildFor(start, [&](Value counter, ValueRange arguments) {
        primals.map(counted.getInductionVar(), counter);
        return runTrip(arguments);
      });
    } else {
      auto before = [&](OpBuilder &, Location, ValueRange arguments) {
        Values next = runTrip(arguments);
        scf::ConditionOp::create(builder, continues, next);
      };
      auto after = [&](OpBuilder &, Location, ValueRange arguments) { scf::YieldOp::create(builder, arguments); };
      results =
          scf::WhileOp::create(builder, loop.getLoc(), ValueRange(start).getTypes(), start, before, after).getResults();
    }
    return concatenate(ofSums, results.drop_front(state.size()));
  }

  Values lastToFirst() {
    emitRemark(loop.getLoc(),
               "the gradient computes each trip of this loop again from its counter, and stores nothing");
    return buildFor(finalGradients(), [&](Value counter, ValueRange later) {
      Value last =
          arith::SubIOp::create(builder, upper(), array::buildInteger(builder, loop.getLoc(), 1, counter.getType()));
      Value mirrored = arith::AddIOp::create(builder, lower(), arith::SubIOp::create(builder, last, counter));
      primals.map(counted.getInductionVar(), mirrored);
      return reverseTrip({}, later).gradients;
    });
  }

  unsigned tripBits() {
    if (!counted)
      return maxTripBits;
    if (std::optional<int64_t> trips = constantTrips(counted))
      return std::min(llvm::Log2_64_Ceil(std::max<int64_t>(*trips, 1)), maxTripBits);
    return std::min(counted.getLowerBound().getType().getIntOrFloatBitWidth(), maxTripBits);
  }

  /// The last trip of a `while` is the one that ends at its condition.
  Value countTrips() {
    Type wide = builder.getI64Type();
    Value trips;
    if (counted) {
      trips = IndexBuilder(builder).countRange(lower(), upper(), counted.getUnsignedCmp());
      trips = trips.getType() == wide ? trips : builder.createOrFold<arith::ExtUIOp>(wide, trips);
    } else {
      Slice condition(loop);
      condition.add(loop.getOperation());
      Value passes = recomputer.countTrips(repeated, condition);
      trips = arith::AddIOp::create(builder, passes, arith::ConstantIntOp::create(builder, 1, 64));
    }
    Value limit = arith::ConstantIntOp::create(builder, int64_t{1} << maxTripBits, 64);
    array::CheckOp::create(builder, loop.getLoc(), array::CheckKind::Assertion,
                           arith::CmpIOp::create(builder, arith::CmpIPredicate::ule, trips, limit),
                           "cannot differentiate a loop of more than 2^48 trips", ValueRange());
    return trips;
  }

  void enterTrip(Value trip) {
    if (!counted)
      return;
    Value counter = arith::AddIOp::create(builder, lower(),
                                          array::buildIntegerCast(builder, loop.getLoc(), trip, lower().getType()));
    primals.map(counted.getInductionVar(), counter);
    if (!counted.getUnsignedCmp()) {
      array::AssumeOp::create(builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, counter, lower()));
      array::AssumeOp::create(builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, counter, upper()));
    }
  }

  Values advance(Value trip, ValueRange current) {
    Slice progress(loop);
    for (Value value : state)
      progress.add(value);
    for (Value local : changedLocals)
      progress.addContentsOf(local);
    enterTrip(trip);
    primals.map(state, current);
    recomputer.emit(loop->getRegion(0).front(), progress);
    if (repeated) {
      primals.map(repeated.getAfterArguments(), recomputer.lookUp(repeated.getConditionOp().getArgs()));
      recomputer.emit(*repeated.getAfterBody(), progress);
    }
    return nextState();
  }

  std::optional<CheckpointPlan> planCheckpoints() {
    loop->walk([&](Operation *op) {
      if (hasReplayToRun(op))
        transposer.refuse(op)
            << "a 'replay' with code cannot stand in a loop that the gradient runs again from checkpoints";
    });
    int64_t bytes = 0;
    for (Value value : concatenate(state, changedLocals))
      bytes += Versions::bytesOf(value);
    // The state of a tile program is spread over a warp at least, and the limits are those of a thread.
    if (loop->getParentOfType<array::KernelOp>()->hasAttr(tile::programMark) && !loop->getParentOfType<tile::EachOp>())
      return choosePlan(llvm::divideCeilSigned(bytes, threadsOfTileProgram), "thread");
    return choosePlan(bytes, "grid point");
  }

  std::optional<CheckpointPlan> choosePlan(int64_t bytes, StringRef owner) {
    bool compact = transposer.options.compact || transposer.checkpointBytes > maxCheckpointBytes;
    std::optional<CheckpointPlan> plan = CheckpointPlan::choose(bytes, tripBits(), compact);
    transposer.checkpointBytes += plan ? plan->count * bytes : 0;
    if (plan)
      emitRemark(loop.getLoc()) << "the gradient runs this loop again from " << plan->count << " checkpoints of "
                                << bytes << " bytes a " << owner;
    else
      transposer.refuse(loop) << "this loop's state is too large for its gradient: " << tripBits() + 1
                              << " checkpoints of " << bytes << " bytes are more than the " << maxCheckpointBytes
                              << " bytes that a loop may use";
    return plan;
  }

  Values fromCheckpoints() {
    std::optional<CheckpointPlan> plan = planCheckpoints();
    if (!plan)
      return {};
    Values saved = concatenate(state, changedLocals), locals = recomputer.lookUp(changedLocals);
    auto versions = llvm::map_to_vector(saved, [&](Value value) { return Versions(builder, value, plan->count); });
    auto save = [&](Value slot, ValueRange current) {
      for (auto [version, value] : llvm::zip_equal(versions, concatenate(current, locals)))
        version.save(slot, value);
    };
    auto restore = [&](Value slot) {
      for (auto [version, local] : llvm::zip(ArrayRef(versions).drop_front(state.size()), locals))
        version.restore(slot, local);
      return llvm::map_to_vector(ArrayRef(versions).take_front(state.size()),
                                 [&](const Versions &version) { return version.restore(slot, nullptr); });
    };
    auto advanceTrip = [&](Value trip, ValueRange current) { return advance(trip, current); };
    auto visit = [&](Value trip, ValueRange current, ValueRange later) {
      enterTrip(trip);
      return reverseTrip(current, later).gradients;
    };

    // Counting may change the local arrays, so the first state is saved before.
    save(arith::ConstantIntOp::create(builder, 0, 32), firstState());
    Value trips = countTrips();
    return visitTripsBackwards(builder, *plan, trips, {save, restore, advanceTrip, visit}, finalGradients());
  }

  Transposer &transposer;
  ImplicitLocOpBuilder &builder;
  IRMapping &primals;
  Recomputer &recomputer;
  GradientBuilder &gradients;
  LoopLikeOpInterface loop;
  /// One of these two is the loop.
  scf::ForOp counted;
  scf::WhileOp repeated;

  Slice slice;
  /// What the loop carries that its reverse needs: ordinary values, tangents and local arrays.
  Values state;
  Values carried;
  Values changedLocals;
  /// The tangents from outside that it uses, whose gradients add up over the trips.
  Values outer;
};

} // namespace

void reverseLoop(Transposer &transposer, LoopLikeOpInterface loop, GradientBuilder &gradients) {
  LoopReverser(transposer, loop, gradients).run();
}

} // namespace kernelc::grad
