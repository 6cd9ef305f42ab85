#include "LaneMapper.h"
#include "PrefetchAhead.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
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

void vectorize(scf::ForOp points, int64_t registerLanes) {
  // An inner loop hardly feels a mask, unless it has to leave idle lanes out of its sums.
  bool feelsMasks = !containsLoop(points) || sumsAcrossLanes(points);
  int64_t size = sizeOf(points);
  int64_t lanes = chooseLanes(points, registerLanes);
  prefetchAhead(points, lanes);
  rewriteDivergentLoops(points);
  widenSums(points, lanes);

  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  IndexBuilder builder(points);
  LaneMapper mapper(builder, uniformity, lanes);
  Value first = points.getLowerBound(), limit = points.getUpperBound();
  Type type = first.getType(), wide = builder.getI64Type();
  std::optional<int64_t> trips = constantTrips(points);
  bool fillsAllLanes = trips && *trips % lanes == 0;
  if (fillsAllLanes || (feelsMasks && size <= maxUnmaskedSize && trips.value_or(lanes) >= lanes)) {
    Value wholeLength = builder.roundDown(arith::SubIOp::create(builder, limit, first), lanes);
    Value wholeEnd = builder.named(arith::AddIOp::create(builder, first, wholeLength), "whole_end");
    auto whole = scf::ForOp::create(builder, first, wholeEnd, builder.constant(lanes, type));
    builder.setInsertionPointToStart(whole.getBody());
    mapper.mapPoints(points, whole.getInductionVar(), /*mask=*/nullptr);
    builder.setInsertionPoint(points);
    first = wholeEnd;
  }
  if (fillsAllLanes)
    return points.erase();

  // Counting from zero in 64 bits, the last step cannot overflow.
  Value count = builder.named(builder.subtract(builder.cast(limit, wide), builder.cast(first, wide)), "count");
  Value step = builder.constant(lanes, wide);
  auto masked = scf::ForOp::create(builder, builder.constant(0, wide), count, step);
  builder.setInsertionPointToStart(masked.getBody());
  Value done = builder.named(masked.getInductionVar(), "done");
  Value start = arith::AddIOp::create(builder, points.getInductionVar().getLoc(), first, builder.cast(done, type));
  mapper.mapPoints(points, start, mapper.firstLanes(builder.min(builder.subtract(count, done), step)));
  points.erase();
}

/// Native code takes a local array for a plain one, but the lanes' copies would be interleaved.
bool exposesLocalArray(scf::ForOp points) {
  return points.walk([](LocalOp local) { return escapes(local) ? WalkResult::interrupt() : WalkResult::advance(); })
      .wasInterrupted();
}

struct Vectorize : impl::VectorizeBase<Vectorize> {
  using VectorizeBase::VectorizeBase;

  void runOnOperation() override {
    // Scalar math functions round differently from those on vectors.
    bool isWanted = getOperation().getFast() || getOperation()->hasAttr(array::roundsAlikeMark);
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (loop->hasAttr(pointLoopMark) && isWanted && !exposesLocalArray(loop))
        loops.push_back(loop);
    });
    for (scf::ForOp points : loops)
      vectorize(points, registerBits / 32);
  }
};

} // namespace
} // namespace kernelc::machine
