#include "Bricks.h"
#include "GridLoops.h"
#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Conversion/Passes.h"

#include <numeric>

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_MAPTOTHREADS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

constexpr int64_t maxJammedTrips = 16;
constexpr int64_t maxJammedGathers = 7;
constexpr int64_t maxLightLoads = 8;
constexpr int64_t maxLightCost = 100;
/// With 40 registers each. All GPUs from sm_80 on can hold so many.
constexpr uint32_t manyResidentThreads = 1536;
constexpr std::array<int32_t, 3> lineBlock = {256, 1, 1};
/// A block holds its place until the longest search of a map ends.
constexpr std::array<int32_t, 3> shortLineBlock = {128, 1, 1};
constexpr std::array<int32_t, 3> patchBlock = {32, 8, 1};
/// For threads that end soon: a smaller block waits less for its slowest load before it makes room.
constexpr std::array<int32_t, 3> shortPatchBlock = {32, 4, 1};
/// For a kernel with accesses that are contiguous down the columns, as a transpose has: a warp covers several rows.
constexpr std::array<int32_t, 3> tallBlock = {8, 32, 1};
/// Texels lie in small bricks. A thread with several points already covers a stretch of x.
constexpr std::array<int32_t, 3> brickBlock = {16, 8, 2};
constexpr std::array<int32_t, 3> squareBlock = {16, 16, 1};

/// The bytes of a texel, if each point stores the one at its own x; else 0. Stores that do not merge are slower when a
/// thread has several points.
int64_t bytesOfOwnTexel(machine::SurfaceStoreOp store, BlockArgument x, const Uniformity &alongRow) {
  AffineForms forms;
  int64_t channels = alongRow.strideOf(store.getOffset()).value_or(0);
  std::optional<Integer> channel = (forms.formOf(store.getOffset()) - forms.formOf(x) * channels).asConstant();
  bool isOwn = channel && *channel >= 0 && *channel < channels && alongRow.areUniform({store.getY(), store.getZ()});
  return isOwn ? channels * array::byteSize(store.getValues().front().getType()) : 0;
}

/// How many neighbouring points it takes for the contiguous accesses in `scope` to fill wide ones.
int64_t pointsToFill(Operation *scope, const Uniformity &alongRow) {
  int64_t points = 1;
  scope->walk([&](machine::AccessOpInterface access) {
    int64_t bytes = alongRow.strideOf(access.getOffset()).value_or(0) * array::byteSize(access.getScalarType());
    if (isa<machine::LoadOp, machine::StoreOp>(access) && isa<machine::PointerType>(access.getBase().getType()) &&
        bytes > 0 && bytes < machine::wideBytes)
      points = std::max(points, machine::wideBytes / std::gcd(bytes, machine::wideBytes));
  });
  return points;
}

int64_t choosePointsPerThread(array::GridOp grid) {
  if (grid.getLower().empty() || contains<scf::WhileOp, machine::LocalOp, machine::CallOp, array::PrintOp>(grid))
    return 1;

  // Loops are jammed only if they are short, as those over a filter's taps are, and one gains from it.
  Uniformity alongRow = alongJammedRow(grid.getBody()->getArguments().back());
  bool areShort = true, gains = !containsLoop(grid);
  grid.walk([&](scf::ForOp loop) {
    areShort &= constantTrips(loop).value_or(INT64_MAX) <= maxJammedTrips;
    gains |= pointsToFill(loop, alongRow) > 1;
  });
  // Several points' worth of gathers would take many registers, to widen the few accesses that are not.
  int64_t scattered = 0;
  grid.walk([&](machine::AccessOpInterface access) { scattered += alongRow.isVarying(access.getOffset()); });
  if (!areShort || !gains || scattered > maxJammedGathers)
    return 1;

  int64_t points = pointsToFill(grid, alongRow);
  grid.walk([&](machine::SurfaceStoreOp store) {
    if (int64_t bytes = bytesOfOwnTexel(store, grid.getBody()->getArguments().back(), alongRow))
      points = std::max(points, std::min<int64_t>(machine::wideBytes / bytes, 4));
  });
  while (points > 1 && points * sizeOf(grid) > maxJammedSize)
    points /= 2;
  return points;
}

/// A block spans rows if they are likely to touch the same cache lines: all but streaming loads suggest it.
std::array<int32_t, 3> chooseBlockForArrays(array::GridOp grid) {
  Uniformity alongRow = alongJammedRow(grid.getBody()->getArguments().back());
  Uniformity alongColumn(grid.getBody()->getArguments().drop_back().back());
  DenseMap<Value, int64_t> scalarsRead;
  bool shared = false, isTransposed = false;
  grid.walk([&](machine::AccessOpInterface access) {
    int64_t stride = alongRow.strideOf(access.getOffset()).value_or(0);
    bool isStencil = stride > 0 && isa<machine::LoadOp>(access) && ++scalarsRead[access.getBase()] > stride;
    isTransposed |= alongRow.isVarying(access.getOffset()) && alongColumn.strideOf(access.getOffset()) > 0;
    shared |= isStencil || (stride > 0 && alongColumn.isUniform(access.getOffset()) && containsLoop(grid));
  });
  return isTransposed && !containsLoop(grid) ? tallBlock : shared || isTransposed ? patchBlock : lineBlock;
}

bool probesMaps(array::GridOp grid) {
  auto visit = [](machine::CallOp call) {
    return call->hasAttr(machine::mapCallMark) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return grid.walk(visit).wasInterrupted();
}

std::array<int32_t, 3> chooseBlock(array::GridOp grid, int64_t pointsPerThread) {
  // Programs that launch the general variant from the fatbin may count on room for 256 threads.
  if (grid.getLower().size() < 2)
    return grid->getParentOfType<machine::FuncOp>().getFast() && probesMaps(grid) ? shortLineBlock : lineBlock;
  if (contains<machine::FetchOp, machine::SurfaceLoadOp, machine::SurfaceStoreOp>(grid))
    return grid.getLower().size() == 2 || pointsPerThread > 1 ? squareBlock : brickBlock;
  return chooseBlockForArrays(grid);
}

/// Its threads do little but wait for their loads. The CUDA compiler would give them registers that they do not need.
bool isLightStencil(array::GridOp grid) {
  int64_t loads = 0, masked = 0;
  grid.walk([&](machine::LoadOp load) {
    ++loads;
    masked += load.getMask() && load.getType().getIntOrFloatBitWidth() == 32;
  });
  // Most of a gather's cost is the same for all points of a thread.
  bool isLight = grid->getParentOp()->hasAttr(machine::gatherMark) || (masked > 0 && costOf(grid) <= maxLightCost);
  return isLight && loads <= maxLightLoads && !contains<array::CheckOp>(grid);
}

/// Builds loops in which each thread starts at its own place in the launch, and strides by the size of the launch.
class ThreadLoops {
public:
  ThreadLoops(array::GridOp grid, Type counterType)
      : grid(grid), builder(grid), counterType(counterType),
        threadsPerPoint(grid->getParentOfType<machine::FuncOp>().getThreadsPerPoint().value_or(1)) {}

  void build(int64_t pointsPerThread) {
    unsigned rank = grid.getLower().size();
    if (rank < 3)
      keepFirstThreadFrom(rank);
    SmallVector<Value> indices;
    if (rank >= 3) {
      Value count = builder.constant(1, counterType);
      for (unsigned axis = 0; axis < rank - 2; ++axis)
        count = builder.multiply(count, countAlong(builder, grid, axis, counterType));
      indices = splitPosition(builder, grid, rank - 2, enterLoop(2, count));
    }
    if (rank >= 2)
      indices.push_back(enterAxis(rank - 2, 1));
    if (rank >= 1)
      indices.push_back(pointsPerThread == 1 ? enterAxis(rank - 1, 0) : enterGroups(rank - 1, pointsPerThread));
    inlineGrid(builder, grid, indices);
  }

  /// A launch has a thread for each row, and fewer along x. So the threads of a brick's rows share out the groups
  /// along x, and each takes its groups in all of those rows.
  void buildBricks(ArrayRef<int64_t> brick, int64_t groupSize) {
    unsigned last = brick.size();
    keepFirstThreadFrom(last + 1);
    Value rowInBrick = counter(0), isWhole = builder.constant(1, builder.getI1Type());
    SmallVector<Value> corner, lengths, wholeLengths;
    for (auto [axis, rows] : llvm::enumerate(brick)) {
      Value count = countAlong(builder, grid, axis, counterType);
      Value padded = builder.roundDown(builder.createOrFold<arith::AddIOp>(count, counter(rows - 1)), rows);
      Value row = builder.named(enterLoop(last - axis, padded), "row");
      corner.push_back(builder.named(builder.roundDown(row, rows), "corner"));
      rowInBrick = builder.add(builder.multiply(rowInBrick, rows), builder.subtract(row, corner.back()));
      wholeLengths.push_back(counter(rows));
      Value left = rows == 1 ? wholeLengths.back() : builder.subtract(count, corner.back());
      lengths.push_back(builder.min(left, wholeLengths.back()));
      isWhole = builder.both(builder.compare(arith::CmpIPredicate::eq, lengths.back(), wholeLengths.back()), isWhole);
    }
    Value group = enterShare(countGroups(last, groupSize), rowInBrick, llvm::product_of(brick));
    auto [first, limit] = boundsOfGroup(last, groupSize, group);
    Value size = builder.constant(groupSize, first.getType());
    isWhole = builder.both(builder.compare(arith::CmpIPredicate::eq, builder.subtract(limit, first), size), isWhole);

    auto branch = scf::IfOp::create(builder, isWhole, /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.elseYield());
    SmallVector<Value> indices = enterRows(corner, lengths, /*areJammed=*/false);
    indices.push_back(enterPoints(first, limit, /*areJammed=*/false));
    inlineGrid(builder, cast<array::GridOp>(builder.clone(*grid)), indices);

    builder.setInsertionPoint(branch.thenYield());
    Value x = enterPoints(first, builder.add(first, size), /*areJammed=*/true);
    indices = enterRows(corner, wholeLengths, /*areJammed=*/true);
    indices.push_back(x);
    inlineGrid(builder, grid, indices);
  }

private:
  Value counter(int64_t number) { return builder.constant(number, counterType); }

  unsigned groupAlong(unsigned dimension) const { return dimension == 0 ? threadsPerPoint : 1; }

  /// A launch may have several threads along a dimension that the grid lacks.
  void keepFirstThreadFrom(unsigned firstUnused) {
    Value others = builder.constant(0, counterType);
    for (unsigned dimension = firstUnused; dimension < 3; ++dimension)
      others = builder.either(machine::ThreadIndexOp::create(builder, counterType, dimension, groupAlong(dimension)),
                              others);
    builder.setInsertionPoint(scf::IfOp::create(builder, builder.isZero(others)).thenYield());
  }

  Value enterLoop(unsigned dimension, Value count) {
    Value first = machine::ThreadIndexOp::create(builder, counterType, dimension, groupAlong(dimension));
    auto loop = scf::ForOp::create(
        builder, first, count, machine::ThreadCountOp::create(builder, counterType, dimension, groupAlong(dimension)));
    loop.setUnsignedCmp(true);
    // Most threads make one trip, and unrolling would start with a division.
    loop->setAttr(machine::unrollMark, builder.getI32IntegerAttr(1));
    if (std::exchange(isOutermost, false))
      loop->setAttr(machine::gridLoopMark, builder.getUnitAttr());
    if (dimension == 0)
      loop->setAttr(machine::rowLoopMark, builder.getUnitAttr());
    builder.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  }

  Value enterAxis(unsigned axis, unsigned dimension) {
    return indexAlong(builder, grid, axis, enterLoop(dimension, countAlong(builder, grid, axis, counterType)));
  }

  /// Goes along x through one of `parts` stretches of the groups.
  Value enterShare(Value groups, Value part, int64_t parts) {
    Value share = builder.quotient(builder.add(groups, parts - 1), counter(parts));
    Value first = builder.multiply(part, share);
    Value count = builder.min(builder.max(builder.subtract(groups, first), counter(0)), share);
    return builder.named(builder.add(enterLoop(0, count), first), "group");
  }

  Value enterPoints(Value first, Value limit, bool areJammed) {
    auto points = scf::ForOp::create(builder, first, limit, builder.constant(1, first.getType()));
    points->setAttr(machine::unrollMark, builder.getI32IntegerAttr(1));
    if (areJammed)
      points->setAttr(machine::pointLoopMark, builder.getUnitAttr());
    builder.setInsertionPointToStart(points.getBody());
    return points.getInductionVar();
  }

  SmallVector<Value> enterRows(ValueRange corner, ValueRange lengths, bool areJammed) {
    SmallVector<Value> indices;
    for (auto [axis, length] : llvm::enumerate(lengths)) {
      Value row = enterPoints(counter(0), length, areJammed);
      indices.push_back(indexAlong(builder, grid, axis, builder.add(corner[axis], row)));
    }
    return indices;
  }

  Value groupOf(Value index, int64_t size) {
    return builder.createOrFold<arith::ShRSIOp>(index, builder.constant(llvm::Log2_64(size), index.getType()));
  }

  Value countGroups(unsigned axis, int64_t size) {
    Value last = groupOf(builder.add(grid.getUpper()[axis], -1), size);
    return builder.cast(builder.add(builder.subtract(last, groupOf(grid.getLower()[axis], size)), 1), counterType);
  }

  Value enterGroups(unsigned axis, int64_t size) {
    auto [first, limit] = boundsOfGroup(axis, size, builder.named(enterLoop(0, countGroups(axis, size)), "group"));
    return enterPoints(first, limit, /*areJammed=*/true);
  }

  /// Groups start at multiples of their size, wherever the axis starts, so that indexing by it stays aligned.
  std::pair<Value, Value> boundsOfGroup(unsigned axis, int64_t size, Value group) {
    Value lower = grid.getLower()[axis], last = builder.add(grid.getUpper()[axis], -1);
    Value start = builder.multiply(builder.add(builder.cast(group, lower.getType()), groupOf(lower, size)), size);
    Value end = builder.add(builder.min(builder.add(builder.named(start, "group_start"), size - 1), last), 1);
    return {builder.named(builder.max(start, lower), "first"), builder.named(end, "limit")};
  }

  array::GridOp grid;
  IndexBuilder builder;
  Type counterType;
  unsigned threadsPerPoint;
  bool isOutermost = true;
};

struct MapToThreads : impl::MapToThreadsBase<MapToThreads> {
  void runOnOperation() override {
    machine::FuncOp function = getOperation();
    auto grid = cast<array::GridOp>(function.getBody()->back());
    bool isPinned = function.getBlockShape().has_value();
    int64_t points = isPinned || !function.getFast() ? 1 : choosePointsPerThread(grid);
    if (!isPinned)
      function.setBlockShape(chooseBlock(grid, points));
    grid.walk([&](machine::AddOp add) {
      if (add.getSharing() == array::Sharing::Grid && !isPinned)
        function.setPersistent(true);
    });

    IndexBuilder builder(grid);
    if (!function.getFast())
      return ThreadLoops(grid, builder.getI64Type()).build(1);

    // Arrays that are packed but not aligned, such as rows of odd length, take a copy without wide accesses.
    SmallVector<int64_t> brick = chooseBrick(grid, points);
    function.setPointsPerThread(points * llvm::product_of(brick));
    if (points > 1 && brick.empty() && isLightStencil(grid)) {
      function.setResidentThreads(manyResidentThreads);
      if (function.getBlockShapeAttr().asArrayRef() == ArrayRef(patchBlock))
        function.setBlockShape(shortPatchBlock);
    }
    auto branch =
        scf::IfOp::create(builder, machine::AlignedOp::create(builder, builder.getI1Type()), /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.elseYield());
    ThreadLoops(cast<array::GridOp>(builder.clone(*grid)), builder.getI32Type()).build(1);
    grid->moveBefore(branch.thenYield());
    ThreadLoops loops(grid, builder.getI32Type());
    brick.empty() ? loops.build(points) : loops.buildBricks(brick, points);
  }
};

} // namespace
} // namespace kernelc
