// On the CPU a tile program copies its windows and then multiplies them, so memory and arithmetic would take turns.
// The rows of a window are too short for the hardware to prefetch. So each block of a product fetches a few rows for
// the next trip: in larger batches, the prefetches would wait for each other.

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_PREFETCHWINDOWS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Of all windows of a trip. They and the tiles have to share the second-level cache.
constexpr int64_t maxBytes = 256 << 10;

/// A load or an add in the two loops of a step, the inner one along a row of an argument.
struct Window {
  AccessOpInterface access;
  scf::ForOp rows;
  scf::ForOp columns;

  int64_t rowBytes() { return *constantTrips(columns) * array::byteSize(access.getScalarType()); }
};

/// As those of a step do.
bool countsFromZero(scf::ForOp loop) {
  return constantTrips(loop) && isZeroInteger(loop.getLowerBound()) && loop.getInductionVar().getType().isInteger(32);
}

/// A window has a second copy for an array's edge, and an add has one with atomics.
bool isFirstChoice(Operation *access, scf::ForOp trips) {
  for (Region *side = access->getParentRegion(); side->getParentOp() != trips; side = side->getParentRegion())
    if (side->getRegionNumber() != 0)
      return false;
  return true;
}

std::optional<Window> asMovingWindow(AccessOpInterface access, scf::ForOp trips) {
  auto columns = access->getParentOfType<scf::ForOp>();
  auto rows = dyn_cast<scf::ForOp>(columns->getParentOp());
  if (!rows || rows->getParentOfType<scf::ForOp>() != trips || !countsFromZero(rows) || !countsFromZero(columns) ||
      !isa<LoadOp, AddOp>(access) || !isArgument(access.getBase()) || !isFirstChoice(access, trips))
    return std::nullopt;
  SmallVector<Value> indices = {trips.getInductionVar(), rows.getInductionVar(), columns.getInductionVar()};
  if (!areComputableOutside(access.getOffset(), trips, indices) ||
      areComputableOutside(access.getOffset(), trips, ArrayRef(indices).drop_front()) ||
      Uniformity(cast<BlockArgument>(indices.back())).strideOf(access.getOffset()) != 1)
    return std::nullopt;
  return Window{access, rows, columns};
}

void prefetchDuring(scf::ForOp strips, Window window, scf::ForOp trips) {
  auto blocks = cast<scf::ForOp>(strips->getParentOp());
  IndexBuilder builder(window.access);
  builder.setInsertionPointToStart(strips.getBody());
  // A gradient may be absent.
  for (Operation *op = window.access; op != trips; op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && areComputableOutside(branch.getCondition(), trips))
      builder.setInsertionPoint(
          scf::IfOp::create(builder, cloneSliceAt(builder, branch.getCondition(), trips, {}, {})).thenYield());
  Type type = strips.getInductionVar().getType();
  int64_t rowCount = *constantTrips(window.rows);
  int64_t rowsAtOnce = llvm::divideCeilSigned(rowCount, *constantTrips(blocks) * *constantTrips(strips));
  Value number =
      builder.add(builder.multiply(blocks.getInductionVar(), *constantTrips(strips)), strips.getInductionVar());
  Value first = builder.multiply(number, rowsAtOnce);
  Value limit = builder.min(builder.add(first, rowsAtOnce), builder.constant(rowCount, type));
  Value nextTrip = arith::AddIOp::create(builder, trips.getInductionVar(), trips.getStep());
  auto rows = scf::ForOp::create(builder, first, limit, builder.constant(1, type));
  builder.setInsertionPointToStart(rows.getBody());

  Value start = cloneSliceAt(builder, window.access.getOffset(), trips,
                             {trips.getInductionVar(), window.rows.getInductionVar(), window.columns.getInductionVar()},
                             {nextTrip, rows.getInductionVar(), builder.constant(0, type)});
  // A row that is not aligned ends in one more line.
  Type scalar = window.access.getScalarType();
  int64_t last = *constantTrips(window.columns) - 1, perLine = cacheLineBytes / array::byteSize(scalar);
  for (int64_t column = 0; column < last + perLine; column += perLine)
    PrefetchOp::create(builder, window.access.getBase(),
                       arith::AddIOp::create(builder, start, builder.constant(std::min(column, last), start.getType())),
                       scalar);
}

struct PrefetchWindows : impl::PrefetchWindowsBase<PrefetchWindows> {
  void runOnOperation() override {
    llvm::MapVector<Operation *, SmallVector<scf::ForOp>> products;
    getOperation().walk([&](scf::ForOp strips) {
      if (strips->hasAttr(productStripsMark))
        if (auto trips = strips->getParentOp()->getParentOfType<scf::ForOp>())
          products[trips].push_back(strips);
    });
    for (auto &[trips, strips] : products) {
      SmallVector<Window> windows;
      int64_t bytes = 0;
      trips->walk([&](AccessOpInterface access) {
        if (std::optional<Window> window = asMovingWindow(access, cast<scf::ForOp>(trips)))
          if (bytes += *constantTrips(window->rows) * window->rowBytes(); bytes <= maxBytes)
            windows.push_back(*window);
      });
      for (auto [number, window] : llvm::enumerate(windows))
        prefetchDuring(strips[number % strips.size()], window, cast<scf::ForOp>(trips));
    }
  }
};

} // namespace
} // namespace kernelc::machine
