#include "ChosenLoads.h"
#include "CombineLanes.h"
#include "LaneMapper.h"
#include "MaskedSteps.h"
#include "PrefetchAhead.h"
#include "PrefetchRows.h"
#include "RowAdds.h"
#include "RowCuts.h"
#include "TransposeWalks.h"
#include "TwinStores.h"
#include "UniformTests.h"
#include "WholeSteps.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_VECTORIZE
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Above this size a body is compiled once, with masks, rather than twice.
constexpr int64_t maxUnmaskedSize = 300;
/// Up to this size a body with a loop runs two registers' worth of points at once, to hide the loop's latencies.
constexpr int64_t maxDoubledSize = 80;
/// The same for a body that sums across its lanes, which costs hardly more for two registers than for one.
constexpr int64_t maxDoubledSizeWithSums = 300;
/// The scalar ops that a lane of a gather costs as much as.
constexpr int64_t opsPerGather = 8;
/// How many rows ahead a masked step prefetches what it stores.
constexpr int64_t prefetchedRows = 2;
/// How many points ahead a stencil does, whose many rows keep the hardware from it.
constexpr int64_t prefetchedPoints = 512;
/// A mask has to fit 32 bits.
constexpr int64_t maxLanes = 32;

void rewriteAsWhile(scf::ForOp loop) {
  IndexBuilder builder(loop);
  SmallVector<Value> start = {loop.getLowerBound()};
  llvm::append_range(start, loop.getInitArgs());
  auto test = [&](OpBuilder &, Location, ValueRange state) {
    auto less = loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt;
    scf::ConditionOp::create(builder, builder.compare(less, state.front(), loop.getUpperBound()), state);
  };
  auto body = [&](OpBuilder &, Location, ValueRange state) {
    SmallVector<Value> next = cloneBlock(builder, *loop.getBody(), state);
    next.insert(next.begin(), arith::AddIOp::create(builder, state.front(), loop.getStep()));
    scf::YieldOp::create(builder, next);
  };
  auto repeat = scf::WhileOp::create(builder, ValueRange(start).getTypes(), start, test, body);
  for (auto [argument, original] : llvm::zip(repeat.getBeforeArguments(), loop.getBody()->getArguments()))
    argument.setLoc(original.getLoc());
  loop.replaceAllUsesWith(repeat.getResults().drop_front());
  loop.erase();
}

void rewriteDivergentLoops(scf::ForOp points) {
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  SmallVector<scf::ForOp> divergent;
  points.getBody()->walk([&](scf::ForOp loop) {
    if (!uniformity.areUniform({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()}))
      divergent.push_back(loop);
  });
  llvm::for_each(divergent, rewriteAsWhile);
}

/// Gives each lane its own part of every sum that the points add to.
void widenSums(scf::ForOp points, int64_t lanes) {
  SetVector<Value> sums;
  points.walk([&](IncreaseOp increase) { sums.insert(increase.getSum()); });
  for (Value sum : sums) {
    auto type = VectorType::get(lanes, cast<SumType>(sum.getType()).getElementType());
    sum.setType(SumType::get(type));
    auto total = cast<TotalOp>(*llvm::find_if(sum.getUsers(), llvm::IsaPred<TotalOp>));
    IndexBuilder builder(total);
    total.replaceAllUsesWith(
        vector::ReductionOp::create(builder, vector::CombiningKind::ADD, TotalOp::create(builder, sum)).getResult());
    total.erase();
  }
}

bool sumsAcrossLanes(scf::ForOp points) {
  bool sums = false;
  points.walk([&](AddOp add) { sums |= add.getSharing() == array::Sharing::Neighbours; });
  return sums;
}

bool doublesLanes(scf::ForOp points) {
  if (points->hasAttr(doubleLanesMark))
    return true;
  return containsLoop(points) && !contains<LocalOp>(points) &&
         sizeOf(points) <= (sumsAcrossLanes(points) ? maxDoubledSizeWithSums : maxDoubledSize);
}

int64_t chooseLanes(scf::ForOp points, int64_t registerLanes) {
  // The more buckets are asked for at once, the more of their cache misses overlap.
  bool usesMaps = false;
  points.walk([&](CallOp call) { usesMaps |= call->hasAttr(mapCallMark); });
  if (usesMaps && !contains<LocalOp>(points) && sizeOf(points) <= maxDoubledSize)
    return std::min(4 * registerLanes, maxLanes);
  return doublesLanes(points) ? 2 * registerLanes : registerLanes;
}

class RowVectorizer {
public:
  RowVectorizer(scf::ForOp points, int64_t lanes)
      : points(points), function(points->getParentOfType<FuncOp>()), lanes(lanes), builder(points),
        uniformity(cast<BlockArgument>(points.getInductionVar())) {}

  void run(bool isSmall, bool isStencil) {
    // An inner loop hardly feels a mask, unless it has to leave idle lanes out of its sums.
    bool feelsMasks = !containsLoop(points) || sumsAcrossLanes(points);
    if (isSmall && function.getFast() && points->hasAttr(rowLoopMark) && !contains<CallOp>(points)) {
      RowCuts cuts(points, uniformity, lanes);
      if (feelsMasks ? !cuts.empty() : cuts.hasBorders())
        return emitCuts(cuts, isStencil);
    }

    Value first = points.getLowerBound();
    std::optional<int64_t> trips = constantTrips(points);
    bool fillsAllLanes = trips && *trips % lanes == 0;
    if (fillsAllLanes || (feelsMasks && isSmall && trips.value_or(lanes) >= lanes)) {
      Value length = builder.roundDown(arith::SubIOp::create(builder, points.getUpperBound(), first), lanes);
      first = emitStretch(first, length, uniformity).getUpperBound();
    }
    if (!fillsAllLanes)
      emitSteps(first);
  }

private:
  /// Whole registers, without masks.
  scf::ForOp emitStretch(Value first, Value length, const Uniformity &inStretch) {
    Value end = builder.named(arith::AddIOp::create(builder, first, length), "whole_end");
    // These reach past the stretch's end, where a remainder may have started again.
    RowAdds adds(builder, points, uniformity, lanes);
    auto body = [&](OpBuilder &, Location, Value start, ValueRange passed) {
      LaneMapper mapper(builder, inStretch, lanes);
      adds.collect(mapper);
      mapper.mapPoints(points, start, /*mask=*/nullptr);
      scf::YieldOp::create(builder, adds.add(start, passed));
    };
    Value step = builder.constant(lanes, first.getType());
    auto whole = scf::ForOp::create(builder, first, end, step, adds.nothing(), body);
    adds.finish(end, whole.getResults());
    combine(whole);
    return whole;
  }

  /// Makes `count` points, at most a register's worth, the body of a loop or a branch.
  void emitStep(Value first, Value count) {
    LaneMapper mapper(builder, uniformity, lanes);
    mapper.mapPoints(points, first, mapper.firstLanes(count));
    combine(builder.getInsertionBlock()->getParentOp());
  }

  /// Counting from zero in 64 bits, the last step cannot overflow.
  void emitSteps(Value first) {
    Value count = builder.named(pointsLeft(first), "count"), step = builder.constant(lanes, count.getType());
    auto masked = scf::ForOp::create(builder, builder.constant(0, count.getType()), count, step);
    builder.setInsertionPointToStart(masked.getBody());
    Value done = builder.named(masked.getInductionVar(), "done");
    Value start = advance(first, done);
    emitStep(start, builder.min(builder.subtract(count, done), step));
  }

  void emitCuts(const RowCuts &cuts, bool isStencil) {
    Value isLong = cuts.buildIsLong(builder), streams = builder.constant(0, builder.getI1Type());
    if (function->hasAttr(streamsMark)) {
      Value asked = function.getBody()->getArguments().back();
      Value isAsked = builder.compare(arith::CmpIPredicate::ne, asked, builder.constant(0, asked.getType()));
      streams = builder.both(isAsked, cuts.buildMayStream(builder));
    }
    Value rowsAhead = builder.multiply(pointsLeft(points.getLowerBound()), prefetchedRows);
    Value always = builder.constant(1, builder.getI1Type());
    Value doesNotStream = builder.createOrFold<arith::XOrIOp>(streams, always);
    Value pointsAhead = builder.constant(prefetchedPoints, builder.getI64Type());
    auto test = [&](OpBuilder &, Location, ValueRange state) {
      Value isLeft =
          builder.compare(arith::CmpIPredicate::slt, builder.named(state.front(), "start"), points.getUpperBound());
      scf::ConditionOp::create(builder, isLeft, state);
    };
    auto body = [&](OpBuilder &, Location, ValueRange state) {
      Value start = state.front();
      auto [stretch, count] = cuts.measure(builder, start, builder.named(pointsLeft(start), "left"), isLong, streams);
      scf::ForOp whole = emitStretch(start, builder.cast(stretch, start.getType()), cuts.withinStretch());
      streamStores(whole, streams);
      if (isStencil)
        prefetchStores(whole, doesNotStream, pointsAhead);

      Value next = whole.getUpperBound();
      auto ifAny = scf::IfOp::create(
          builder, builder.compare(arith::CmpIPredicate::ne, count, builder.constant(0, count.getType())));
      scf::YieldOp::create(builder,
                           arith::AddIOp::create(builder, next, builder.cast(count, next.getType())).getResult());
      builder.setInsertionPoint(ifAny.thenYield());
      emitStep(advance(start, stretch), count);
      prefetchStores(ifAny, isStencil ? always : streams, rowsAhead);
    };
    Value first = points.getLowerBound();
    scf::WhileOp::create(builder, first.getType(), first, test, body);
  }

  Value pointsLeft(Value first) {
    Type wide = builder.getI64Type();
    Value limit = builder.cast(points.getUpperBound(), wide);
    return builder.subtract(limit, builder.cast(first, wide));
  }

  /// The result has the name of the user's index.
  Value advance(Value first, Value count) {
    return arith::AddIOp::create(builder, points.getInductionVar().getLoc(), first,
                                 builder.cast(count, first.getType()));
  }

  void combine(Operation *scope) {
    if (function.getFast())
      combineComponents(scope);
  }

  scf::ForOp points;
  FuncOp function;
  int64_t lanes;
  IndexBuilder builder;
  Uniformity uniformity;
};

void vectorizeShortRow(scf::ForOp points, int64_t lanes) {
  auto rows = points->getParentOfType<scf::ForOp>();
  separateUniformTests(points);
  if (points->hasAttr(narrowRowMark)) {
    buildMaskedSteps(points, lanes);
  } else {
    prefetchShortRow(points);
    buildWholeSteps(points, lanes);
  }
  points.erase();
  combineComponents(rows);
}

void vectorize(scf::ForOp points, int64_t registerLanes) {
  bool isSmall = sizeOfInterior(points) <= maxUnmaskedSize;
  // Its local arrays keep the lanes from being doubled. The hardware could not prefetch for so many rows.
  transposeWalks(points);
  int64_t lanes = chooseLanes(points, registerLanes);
  prefetchAhead(points, lanes);
  bool isStencil = points->hasAttr(rowLoopMark) && prefetchForemostRows(points);
  if (points->hasAttr(rowLoopMark))
    branchOverChosenLoads(points);
  rewriteDivergentLoops(points);
  widenSums(points, lanes);
  RowVectorizer(points, lanes).run(isSmall, isStencil);
  points.erase();
}

/// Native code takes a local array for a plain one, but the lanes' copies would be interleaved.
bool exposesLocalArray(scf::ForOp points) {
  return points.walk([](LocalOp local) { return escapes(local) ? WalkResult::interrupt() : WalkResult::advance(); })
      .wasInterrupted();
}

/// Where each point walks through a stretch of memory of its own length, as in a sparse product, the lanes would gather
/// all that they read, and wait for the longest. Only enough arithmetic makes up for that.
bool isBoundByGathers(scf::ForOp points) {
  // Scalar math functions round differently.
  bool hasFunctions = false;
  points.walk([&](Operation *op) { hasFunctions |= roundsByLanes(op); });
  if (hasFunctions || points->getParentOfType<FuncOp>()->hasAttr(array::roundsAlikeMark))
    return false;

  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  return llvm::any_of(points.getOps<scf::ForOp>(), [&](scf::ForOp loop) {
    int64_t gathers = 0;
    loop.walk([&](LoadOp load) { gathers += uniformity.isVarying(load.getOffset()); });
    return uniformity.isVarying(loop.getLowerBound()) && sizeOf(loop) <= gathers * opsPerGather;
  });
}

struct Vectorize : impl::VectorizeBase<Vectorize> {
  using VectorizeBase::VectorizeBase;

  void runOnOperation() override {
    // Scalar math functions round differently from those on vectors.
    bool isWanted = getOperation().getFast() || getOperation()->hasAttr(array::roundsAlikeMark);
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (loop->hasAttr(pointLoopMark) && isWanted && !exposesLocalArray(loop) && !isBoundByGathers(loop))
        loops.push_back(loop);
    });
    for (scf::ForOp points : loops) {
      bool isShort = points->hasAttr(shortRowMark) || points->hasAttr(narrowRowMark);
      mergeTwinStores(points);
      (isShort ? vectorizeShortRow : vectorize)(points, registerBits / 32);
    }
  }
};

} // namespace
} // namespace kernelc::machine
