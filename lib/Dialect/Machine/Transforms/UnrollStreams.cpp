#include "Adds.h"
#include "kernelc/Analysis/Alignment.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include <numeric>

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_UNROLLSTREAMS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxUnrolledSize = 800;
/// Adds that a warp pools cost more than loads do, so they are worth more code.
constexpr int64_t maxPooledSize = 1600;
constexpr int64_t pooledTrips = 8;
/// A larger function may need more registers than `fewResidentThreads` leave it.
constexpr int64_t maxSizeToLoadAhead = 1000;

bool canUnroll(scf::ForOp loop) {
  return !loop->hasAttr(unrollMark) && matchPattern(loop.getStep(), m_One()) && !loop.getUnsignedCmp() &&
         !containsLoop(loop) && !contains<array::CheckOp, CallOp>(loop);
}

bool isPooled(AddOp add) { return add.getSharing() == array::Sharing::Neighbours; }

/// As many of the trips as fit in `maxSize` ops.
int64_t tripsWithin(int64_t maxSize, scf::ForOp loop, int64_t trips) {
  return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(maxSize / sizeOf(loop)), 1, trips);
}

/// How many trips it takes for the loop's contiguous loads to fill wide ones, and its pooled adds to keep a warp busy.
int64_t tripsToCombine(scf::ForOp loop) {
  Uniformity alongLoop(cast<BlockArgument>(loop.getInductionVar()));
  int64_t trips = 1;
  for (LoadOp load : loop.getOps<LoadOp>()) {
    int64_t bytes = alongLoop.strideOf(load.getOffset()).value_or(0) * array::byteSize(load.getType());
    if (load.getInvariant() && isa<PointerType>(load.getBase().getType()) && bytes > 0)
      trips = std::max(trips, tripsWithin(maxUnrolledSize, loop, wideBytes / std::gcd(bytes, wideBytes)));
  }
  for (AddOp add : loop.getOps<AddOp>())
    if (isPooled(add) && !alongLoop.isVarying(add.getOffset()))
      trips = std::max(trips, tripsWithin(maxPooledSize, loop, pooledTrips));
  return std::min(trips, knownFactor(loop.getLowerBound()));
}

/// The loop itself stays for the last few trips.
void unroll(scf::ForOp loop, int64_t trips) {
  IndexBuilder builder(loop);
  Value lower = loop.getLowerBound();
  Value middle = builder.named(builder.roundDown(builder.max(loop.getUpperBound(), lower), trips), "unrolled_end");
  auto unrolled =
      scf::ForOp::create(builder, lower, middle, builder.constant(trips, lower.getType()), loop.getInitArgs());
  for (auto [argument, original] : llvm::zip(unrolled.getBody()->getArguments(), loop.getBody()->getArguments()))
    argument.setLoc(original.getLoc());

  // More copies keep more loads in flight.
  int64_t furtherCopies = containsSlowPath(loop) ? 1 : tripsWithin(maxUnrolledSize / trips, loop, 4);
  unrolled->setAttr(unrollMark, builder.getI32IntegerAttr(int32_t(furtherCopies)));
  unrolled->setAttr(unrolledStreamMark, builder.getUnitAttr());
  builder.setInsertionPointToStart(unrolled.getBody());
  SmallVector<Value> carried(unrolled.getRegionIterArgs());
  for (int64_t trip = 0; trip < trips; ++trip) {
    carried.insert(carried.begin(), builder.add(unrolled.getInductionVar(), trip));
    carried = cloneBlock(builder, *loop.getBody(), carried);
  }
  if (!carried.empty())
    scf::YieldOp::create(builder, carried);

  loop.setLowerBound(middle);
  loop.getInitArgsMutable().assign(unrolled.getResults());
  loop->setAttr(unrollMark, builder.getI32IntegerAttr(1));
}

/// The CUDA compiler would make four copies of these loops, which code that rarely runs is not worth.
void keepRolled(Region &fallback) {
  fallback.walk([](scf::ForOp loop) {
    bool gainsLittle = containsSlowPath(loop) || contains<AddOp>(loop) || loop->getParentOfType<scf::WhileOp>();
    if (!loop->hasAttr(unrollMark) && !constantTrips(loop) && gainsLittle)
      loop->setAttr(unrollMark, Builder(loop).getI32IntegerAttr(1));
  });
}

struct UnrollStreams : impl::UnrollStreamsBase<UnrollStreams> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.getThreadsPerPoint())
      return;
    bool mayLoadAhead = sizeOf(function) <= maxSizeToLoadAhead;
    if (!function.getFast())
      keepRolled(function.getRegion());
    for (AlignedOp aligned : function.getOps<AlignedOp>()) {
      auto scope = cast<scf::IfOp>(*aligned->user_begin());
      keepRolled(scope.getElseRegion());
      scope.getThenRegion().walk([&](scf::ForOp loop) {
        if (!canUnroll(loop))
          return;
        sinkAdds(*loop.getBody(), isPooled);
        if (int64_t trips = tripsToCombine(loop); trips > 1) {
          unroll(loop, trips);
          if (mayLoadAhead)
            function.setResidentThreads(fewResidentThreads);
        }
      });
    }
  }
};

} // namespace
} // namespace kernelc::machine
