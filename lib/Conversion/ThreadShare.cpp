#include "ThreadShare.h"

#include "Bricks.h"
#include "ColumnSums.h"
#include "ResidentThreads.h"
#include "SharedExtremes.h"
#include "ThreadPoints.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Views.h"

using namespace mlir;

namespace kernelc {
namespace {

constexpr int64_t rowsInColumn = 4;
constexpr int64_t rowsInTallColumn = 8;
/// With those of its weights.
constexpr int64_t maxByteFilterLoads = 50;
constexpr int64_t maxSpacedSize = 600;
constexpr int64_t maxSpacedLoads = 32;
constexpr std::array<int32_t, 3> lineBlock = {256, 1, 1};
/// A block holds its place until the longest search of a map ends.
constexpr std::array<int32_t, 3> shortLineBlock = {128, 1, 1};
/// Each block clears and sums its own tallies.
constexpr std::array<int32_t, 3> longLineBlock = {512, 1, 1};
constexpr std::array<int32_t, 3> patchBlock = {32, 8, 1};
/// For threads that end soon: a smaller block waits less for its slowest load before it makes room.
constexpr std::array<int32_t, 3> shortPatchBlock = {32, 4, 1};
/// For a kernel with accesses that are contiguous down the columns, as a transpose has: a warp covers several rows.
constexpr std::array<int32_t, 3> tallBlock = {8, 32, 1};
/// Texels lie in small bricks. A thread with several points already covers a stretch of x.
constexpr std::array<int32_t, 3> brickBlock = {16, 8, 2};
constexpr std::array<int32_t, 3> squareBlock = {16, 16, 1};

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
  if (isTalliedLine(grid))
    return longLineBlock;
  // Programs that launch the general variant from the fatbin may count on room for 256 threads.
  if (grid.getLower().size() < 2)
    return grid->getParentOfType<machine::FuncOp>().getFast() && probesMaps(grid) ? shortLineBlock : lineBlock;
  if (contains<machine::FetchOp, machine::SurfaceLoadOp, machine::SurfaceStoreOp>(grid))
    return grid.getLower().size() == 2 || pointsPerThread > 1 ? squareBlock : brickBlock;
  return chooseBlockForArrays(grid);
}

int64_t chooseSpacedPoints(array::GridOp grid, Loads loads, int64_t points) {
  if (grid.getLower().size() < 2 || sumsRows(grid) || containsLoop(grid))
    return 1;
  Uniformity alongRow = alongJammedRow(grid.getBody()->getArguments().back());
  auto visit = [&](machine::AccessOpInterface access) {
    return WalkResult(success(!alongRow.isVarying(access.getOffset())));
  };
  if (grid.walk(visit).wasInterrupted() && chooseBlock(grid, points) != tallBlock)
    return 1;
  while (points > 1 && (points * sizeOf(grid) > maxSpacedSize || points * loads.all > maxSpacedLoads))
    points /= 2;
  return points;
}

/// Lets the launcher line up short rows one after another, unless the kernel gains from a warp or a block in one place.
void allowBands(machine::FuncOp function, array::GridOp grid, int64_t points) {
  std::array<int32_t, 3> block = chooseBlock(grid, points);
  if (grid.getLower().size() < 2 || function.getPersistent() || sumsRows(grid) || contains<machine::CallOp>(grid) ||
      (points == 1 && containsLoop(grid)) || (block != lineBlock && block != patchBlock))
    return;
  Builder builder(function);
  for (StringRef name : {"band_reciprocal", "band_width", "band_height"})
    function.getBody()->addArgument(builder.getI32Type(), NameLoc::get(builder.getStringAttr(name)));
  // The first group of a row is cut short by so much.
  if (int64_t before = getConstantIntValue(grid.getLower().back()).value_or(0) & (points - 1))
    function->setAttr(machine::rowMarginMark, builder.getI32IntegerAttr(int32_t(before)));
}

/// Jamming copies such a branch several times over, and again for each further axis.
bool branchesOnData(array::GridOp grid) {
  auto visit = [&](scf::IfOp branch) {
    return WalkResult(success(!contains<machine::LoadOp, machine::StoreOp>(branch) ||
                              areComputableOutside(branch.getCondition(), grid, grid.getBody()->getArguments())));
  };
  return grid.walk(visit).wasInterrupted();
}

/// A point that reads nothing that the kernel writes, and only stores, does the same again.
bool isIdempotent(array::GridOp grid) {
  auto visit = [](Operation *op) {
    auto load = dyn_cast<machine::LoadOp>(op);
    return WalkResult(success(load ? load.getInvariant()
                                   : isa<machine::StoreOp, array::CheckOp>(op) || op->getNumRegions() != 0 ||
                                         isMemoryEffectFree(op)));
  };
  return !grid.walk(visit).wasInterrupted();
}

/// It moves only bytes, and is small enough for a brick's values to stay in registers.
bool isCompactByteFilter(array::GridOp grid) {
  Uniformity alongRow = alongJammedRow(grid.getBody()->getArguments().back());
  bool movesOnlyBytes = true;
  int64_t loads = 0;
  grid.walk([&](machine::AccessOpInterface access) {
    movesOnlyBytes &= alongRow.isUniform(access.getOffset()) || array::byteSize(access.getScalarType()) == 1;
    if (auto load = dyn_cast<machine::LoadOp>(*access))
      loads += timesRun(load);
  });
  return movesOnlyBytes && loads <= maxByteFilterLoads && !readsOtherPlanes(grid);
}

/// Sixteen points in two rows leave a filter of bytes the registers for one channel in, and one out.
int64_t limitPointsOfFilter(array::GridOp grid, int64_t points) {
  if (points != machine::wideBytes || !isIdempotent(grid) || chooseBrick(grid, points).empty())
    return points;
  Uniformity alongRow = alongJammedRow(grid.getBody()->getArguments().back());
  DenseMap<Value, int64_t> channels;
  grid.walk([&](machine::AccessOpInterface access) {
    int64_t &count = channels[access.getBase()];
    count = std::max(count, alongRow.strideOf(access.getOffset()).value_or(1));
  });
  return llvm::sum_of(llvm::make_second_range(channels)) > 2 ? points / 2 : points;
}

/// A filter that loads each byte by itself is bound by its instructions, and more rows share more of them. Masks would
/// leave it short of registers.
bool hasTallColumn(const ThreadShare &share, Loads loads) {
  return share.isByteFilter && share.points == machine::wideBytes && !loads.haveMasks;
}

bool startsWithinGroup(array::GridOp grid, int64_t points) {
  return getConstantIntValue(grid.getLower().back()).value_or(1) % points != 0;
}

void addColumn(ThreadShare &share, machine::FuncOp function, array::GridOp grid, Loads loads) {
  // A gather is worth more code, since its rows have most of their loads in common.
  bool isSmall = share.spacedPoints > 1 || (share.points > 1 && function->hasAttr(machine::gatherMark));
  if (!share.brick.empty()) {
    share.column = share.brick;
    share.mayRepeatPoints = isIdempotent(grid);
    share.spreadsEnds = share.mayRepeatPoints && startsWithinGroup(grid, share.points);
    share.isByteFilter = share.mayRepeatPoints && isCompactByteFilter(grid);
    share.column.back() *=
        (hasTallColumn(share, loads) ? rowsInTallColumn : rowsInColumn) / llvm::product_of(share.brick);
  } else if (isSmall && !function.getExtraArguments().empty()) {
    share.column = chooseColumn(grid, std::min(share.points, rowsInColumn));
  }
  // A warp's loads of narrow elements then fill a cache line, as those of floats do.
  if (!contains<machine::AddOp>(grid) && !branchesOnData(grid))
    share.pointsInColumn = std::max<int64_t>(share.points / rowsInColumn, 1);
  bool sharesNeighbours = share.pointsInColumn > 1 && loads.all > 2 * loads.ofWholeRows;
  share.sharesLoads = !share.brick.empty() || (!share.column.empty() && (sharesNeighbours || readsOtherRows(grid)));
}

/// Finding its place takes a thread about as many instructions as a small stencil does. But one that only waits for
/// memory is fastest with the threads of one trip each, whose accesses follow each other most closely.
int32_t chooseTrips(array::GridOp grid, Loads loads) {
  if (contains<machine::AddOp>(grid) || grid->getParentOp()->hasAttr(machine::gatherMark))
    return 1;
  if (!readsOtherPlanes(grid))
    return loads.ofBytes > 0 ? 2 : 1;
  return loads.ofBytes > 0 || loads.all > maxLightLoads ? 4 : loads.areWords ? 1 : 2;
}

} // namespace

ThreadShare shareOutGrid(machine::FuncOp function, array::GridOp grid, bool hasBorderRows) {
  ThreadShare share;
  bool isPinned = function.getBlockShape().has_value();
  if (!isPinned) {
    share.sumsColumns = function.getFast() && !hasBorderRows && markColumnSums(grid);
    if (function.getFast() && !share.sumsColumns)
      findSharedExtremes(grid);
    share.points = function.getFast() ? limitPointsOfFilter(grid, choosePointsPerThread(grid)) : 1;
    function.setBlockShape(chooseBlock(grid, share.points));
    grid.walk([&](Operation *op) {
      if (machine::sharingOf(op) == array::Sharing::Grid)
        function.setPersistent(true);
      else if (machine::sharingOf(op) == array::Sharing::Row)
        function->setAttr(machine::sumsRowsMark, UnitAttr::get(function.getContext()));
    });
  }
  if (!function.getFast())
    return share;

  if (share.sumsColumns) {
    function.setPersistent(true);
    function.setPointsPerThread(share.points);
    return share;
  }
  if (!isPinned)
    allowBands(function, grid, share.points);
  Loads loads = countLoads(grid);
  share.brick = chooseBrick(grid, share.points);
  share.spacedPoints = chooseSpacedPoints(grid, loads, share.points);
  addColumn(share, function, grid, loads);
  function.setPointsPerThread(share.points * llvm::product_of(share.brick));
  bool isPatch = function.getBlockShapeAttr().asArrayRef() == ArrayRef(patchBlock);
  if (isPatch && !function.getExtraArguments().empty())
    function->setAttr(machine::tripsMark, Builder(function).getI32IntegerAttr(chooseTrips(grid, loads)));
  if (!share.brick.empty()) {
    if (std::optional<uint32_t> threads = residentThreadsOfFilter(grid, loads, hasTallColumn(share, loads)))
      function.setResidentThreads(threads);
  } else if (std::optional<uint32_t> threads = residentThreadsIfLight(grid, loads, share.points, isPatch);
             threads && share.points > 1) {
    function.setResidentThreads(threads);
    function->setAttr(machine::lightStencilMark, UnitAttr::get(function.getContext()));
    if (isPatch)
      function.setBlockShape(shortPatchBlock);
  }
  return share;
}

} // namespace kernelc
