#include "ThreadPoints.h"

#include "Bricks.h"
#include "ResidentThreads.h"
#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Views.h"

#include <numeric>

using namespace mlir;

namespace kernelc {
namespace {

constexpr int64_t maxJammedTrips = 16;
constexpr int64_t maxJammedGathers = 7;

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

/// With the points that fill a wide access of bytes, one of larger scalars would touch little of many cache lines. So a
/// thread takes a sector's worth of those at most, or half of that where registers are short or stores are most of the
/// work.
int64_t mostPointsForWidestScalar(array::GridOp grid, const Uniformity &alongRow) {
  bool isGather = grid->getParentOp()->hasAttr(machine::gatherMark);
  DenseMap<Value, int64_t> loadsOfArray;
  grid.walk([&](machine::LoadOp load) { ++loadsOfArray[load.getBase()]; });
  int64_t points = machine::wideBytes;
  grid.walk([&](machine::AccessOpInterface access) {
    if (!isa<machine::LoadOp, machine::StoreOp>(access) || alongRow.strideOf(access.getOffset()) <= 0)
      return;
    int64_t size = array::byteSize(access.getScalarType());
    int64_t loads = loadsOfArray.lookup(access.getBase());
    bool takesHalf = isa<machine::StoreOp>(access) ? size == 8 || isGather : loads > 1 && loads <= maxLightLoads;
    points = std::min(points, (takesHalf ? machine::wideBytes : machine::sectorBytes) / size);
  });
  return points;
}

} // namespace

bool isTalliedLine(array::GridOp grid) {
  auto visit = [](machine::AddOp add) { return WalkResult(success(!add->hasAttr(machine::tallyMark))); };
  return grid.getLower().size() == 1 && !containsLoop(grid) && grid.walk(visit).wasInterrupted();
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

  int64_t points = std::min(pointsToFill(grid, alongRow), mostPointsForWidestScalar(grid, alongRow));
  grid.walk([&](machine::SurfaceStoreOp store) {
    if (int64_t bytes = bytesOfOwnTexel(store, grid.getBody()->getArguments().back(), alongRow))
      points = std::max(points, std::min<int64_t>(machine::wideBytes / bytes, 4));
  });
  // Its thread does much between two loads, so one load is too little in flight.
  if (points > 1 && isTalliedLine(grid))
    points *= 2;
  while (points > 1 && points * sizeOf(grid) > maxJammedSize)
    points /= 2;
  return points;
}

} // namespace kernelc
