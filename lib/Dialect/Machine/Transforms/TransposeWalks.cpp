#include "TransposeWalks.h"

#include "Chunks.h"
#include "RowAccesses.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// Their local arrays have to fit the first-level cache.
constexpr size_t maxWalks = 8;
constexpr int64_t smallestSquare = 4;
constexpr int64_t minTrips = 8;
constexpr int64_t minChunkTrips = 16;
/// Lanes that are at most so far apart are served by whole registers already.
constexpr int64_t maxDenseStride = 4;

/// An access that moves on by one scalar with each trip, if the conditions around it hold. Those are the same on all.
struct Walk {
  AccessOpInterface access;
  SmallVector<Value> conditions;
};

/// None if the loop may end early, or reaches memory that cannot be told apart.
SmallVector<AccessOpInterface> accessesIn(scf::ForOp loop) {
  SmallVector<AccessOpInterface> accesses;
  loop.walk([&](AccessOpInterface access) { accesses.push_back(access); });
  auto isAddressed = [](AccessOpInterface access) { return !isa<PointerType>(access.getBase().getType()); };
  if (contains<array::CheckOp>(loop) || contains<CallOp>(loop) || llvm::any_of(accesses, isAddressed))
    return {};
  return accesses;
}

/// A load may be made before all trips, and a store after them, unless another access could tell.
bool mayLeaveItsTrip(AccessOpInterface access, ArrayRef<AccessOpInterface> accesses) {
  bool isEarlier = true;
  return llvm::all_of(accesses, [&](AccessOpInterface other) {
    isEarlier &= other != access;
    if (other == access || other.getBase() != access.getBase() || (isa<LoadOp>(access) && isa<LoadOp>(other)))
      return true;
    return other.getOffset() == access.getOffset() && other.getScalarType() == access.getScalarType() &&
           isa<LoadOp>(isEarlier ? other : access) && isa<StoreOp>(isEarlier ? access : other);
  });
}

std::optional<Walk> asWalk(AccessOpInterface access, scf::ForOp loop) {
  Walk walk{access, {}};
  for (Block *block = access->getBlock(); block != loop.getBody(); block = block->getParentOp()->getBlock()) {
    auto branch = dyn_cast<scf::IfOp>(block->getParentOp());
    if (!branch || block != branch.thenBlock() || !areComputableOutside(branch.getCondition(), loop))
      return std::nullopt;
    walk.conditions.push_back(branch.getCondition());
  }
  return walk;
}

SmallVector<Walk> findWalks(scf::ForOp loop, const Uniformity &acrossLanes) {
  Value counter = loop.getInductionVar();
  if (!counter.getType().isInteger(32) || loop.getUnsignedCmp() || loop.getConstantStep() != 1 ||
      constantTrips(loop).value_or(minTrips) < minTrips ||
      !acrossLanes.areUniform({loop.getLowerBound(), loop.getUpperBound()}))
    return {};
  Uniformity alongLoop(cast<BlockArgument>(counter));
  SmallVector<AccessOpInterface> accesses = accessesIn(loop);
  SmallVector<Walk> walks;
  for (AccessOpInterface access : accesses) {
    Value base = access.getBase(), offset = access.getOffset();
    bool isSharedByLanes = base.getDefiningOp<LocalOp>()
                               ? acrossLanes.isUniform(base)
                               : isArgument(base) && isa<FuncOp>(base.getParentBlock()->getParentOp());
    std::optional<int64_t> spacing = acrossLanes.strideOf(offset);
    if (walks.size() == maxWalks || !isa<LoadOp, StoreOp>(access) || !isSharedByLanes || escapes(base) ||
        (spacing && std::abs(*spacing) <= maxDenseStride) || alongLoop.strideOf(offset) != 1 ||
        !areComputableOutside(offset, loop, counter))
      continue;
    if (std::optional<Walk> walk = asWalk(access, loop); walk && mayLeaveItsTrip(access, accesses))
      walks.push_back(*walk);
  }
  return walks;
}

/// Leaves the loop the trips of one chunk, and returns their number. The last chunk may be shorter.
Value cutIntoChunks(scf::ForOp loop, int64_t length) {
  IndexBuilder builder(loop);
  // Counting in 64 bits, nothing can overflow.
  Type wide = builder.getI64Type(), type = loop.getInductionVar().getType();
  Value lower = builder.cast(loop.getLowerBound(), wide);
  Value trips = builder.subtract(builder.max(builder.cast(loop.getUpperBound(), wide), lower), lower);
  Value end = builder.named(builder.add(lower, builder.roundDown(trips, smallestSquare)), "transposed_end");
  Value chunk = loopOverChunks(loop, lower, end, length);

  builder.setInsertionPoint(loop);
  Value count = builder.cast(builder.min(builder.subtract(end, chunk), builder.constant(length, wide)), type);
  loop.setLowerBound(builder.cast(chunk, type));
  loop.setUpperBound(builder.add(loop.getLowerBound(), count));
  return builder.named(count, "trips");
}

void transpose(Walk &walk, scf::ForOp loop, int64_t length, Value count) {
  AccessOpInterface access = walk.access;
  auto load = dyn_cast<LoadOp>(*access);
  IndexBuilder builder(loop);
  // A masked store to a local array keeps what the idle lanes had.
  Value local = LocalOp::create(builder, PointerType::get(access.getScalarType()),
                                length * array::byteSize(access.getScalarType()), /*uninitialized=*/load != nullptr);
  builder.named(local, "transposed");

  moveOutside(walk.conditions, loop);
  load ? builder.setInsertionPoint(loop) : builder.setInsertionPointAfter(loop);
  for (Value condition : walk.conditions)
    builder.setInsertionPoint(scf::IfOp::create(builder, condition).thenYield());
  Value first = computeAt(builder, access.getOffset(), loop, loop.getLowerBound());
  if (load)
    LanesFetchOp::create(builder, local, access.getBase(), first, count, /*mask=*/nullptr);
  else
    LanesFlushOp::create(builder, local, access.getBase(), first, count, /*mask=*/nullptr);

  builder.setInsertionPoint(access);
  Value trip = builder.subtract(loop.getInductionVar(), loop.getLowerBound());
  if (load)
    load.replaceAllUsesWith(LoadOp::create(builder, load.getLoc(), load.getType(), local, trip, Value()).getResult());
  else
    StoreOp::create(builder, cast<StoreOp>(*access).getValue(), local, trip, Value());
  access.erase();
}

} // namespace

void transposeWalks(scf::ForOp points) {
  if (!points->getParentOfType<FuncOp>().getFast())
    return;
  Uniformity acrossLanes(cast<BlockArgument>(points.getInductionVar()));
  SmallVector<std::pair<scf::ForOp, SmallVector<Walk>>> found;
  points.getBody()->walk([&](scf::ForOp loop) {
    if (SmallVector<Walk> walks = findWalks(loop, acrossLanes); !walks.empty())
      found.emplace_back(loop, std::move(walks));
  });

  for (auto &[loop, walks] : found) {
    int64_t length = cacheLineBytes;
    for (Walk &walk : walks)
      length = std::clamp(cacheLineBytes / array::byteSize(walk.access.getScalarType()), minChunkTrips, length);
    Value count = cutIntoChunks(loop, length);
    for (Walk &walk : walks)
      transpose(walk, loop, length, count);
  }
}

} // namespace kernelc::machine
