#include "ResidentThreads.h"

#include "Bricks.h"
#include "kernelc/Analysis/Size.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace kernelc {

constexpr int64_t maxLightCost = 100;
constexpr int64_t maxSmallFilterLoads = 10;
/// With 32, 40, 48, 64 and 80 registers each. A GPU that holds fewer than the first ignores the wish.
constexpr std::array<uint32_t, 5> residentThreads = {2048, 1536, 1280, 1024, 768};

Loads countLoads(array::GridOp grid) {
  Loads loads;
  grid.walk([&](machine::LoadOp load) {
    auto shift = load->getAttrOfType<IntegerAttr>(machine::shiftMark);
    ++loads.all;
    bool isWord = load.getType().getIntOrFloatBitWidth() == 32;
    loads.masked += load.getMask() && isWord;
    loads.areWords &= isWord;
    loads.haveMasks |= bool(load.getMask());
    loads.ofBytes += load.getType().isInteger(8) ? timesRun(load) : 0;
    loads.ofWholeRows += !shift || shift.getInt() == 0;
  });
  return loads;
}

/// Rows that are clamped or wrapped, or do not start at zero, take registers for their offsets. A spill would cost more
/// than fewer threads do.
static bool hasIrregularRows(array::GridOp grid) {
  auto stopAtBorder = [](Operation *op) { return WalkResult(success(!op->hasAttr(machine::rowShiftMark))); };
  return grid.walk(stopAtBorder).wasInterrupted() || !llvm::all_of(grid.getLower().drop_back(), isZeroInteger);
}

std::optional<uint32_t> residentThreadsIfLight(array::GridOp grid, Loads loads, int64_t points, bool sharesLines) {
  auto stopAtUsualAdd = [](machine::AddOp add) { return WalkResult(success(add->hasAttr(machine::rareAddMark))); };
  if (loads.all > maxLightLoads || contains<array::CheckOp>(grid) || grid.walk(stopAtUsualAdd).wasInterrupted())
    return std::nullopt;
  // Most of a gather's cost is the same for all points of a thread.
  bool isGather = grid->getParentOp()->hasAttr(machine::gatherMark);
  if (!isGather && ((loads.masked == 0 && !(sharesLines && loads.all > 2)) || costOf(grid) > maxLightCost))
    return std::nullopt;
  // Most on a plane have three rows. Other types take registers to convert, or two at a time.
  unsigned level = isGather ? 2 : loads.all <= 5 && loads.ofWholeRows <= 3 ? 0 : 1;
  if (level == 1 && loads.areWords && hasIrregularRows(grid))
    ++level;
  // A wide load holds many narrow elements, and each takes a register once it is converted.
  if (points == machine::wideBytes || (points == machine::wideBytes / 2 && level == 1))
    level = std::min<unsigned>(level + llvm::Log2_64(points) - 2, residentThreads.size() - 2);
  return residentThreads[level + !loads.areWords];
}

std::optional<uint32_t> residentThreadsOfFilter(array::GridOp grid, Loads loads, bool hasTallColumn) {
  if (hasTallColumn)
    return loads.ofBytes <= maxSmallFilterLoads ? residentThreads[3] : residentThreads[4];
  if (loads.all > maxSmallFilterLoads || contains<machine::AddOp>(grid) || containsLoop(grid))
    return std::nullopt;
  if (loads.ofBytes > 0 && (loads.haveMasks || readsOtherPlanes(grid)))
    return residentThreads[4];
  return loads.areWords ? residentThreads[2] : residentThreads[3];
}

} // namespace kernelc
