#include "IdleParts.h"

#include "Spans.h"
#include "SummingLoops.h"
#include "kernelc/Analysis/Alignment.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::tile {

/// No access is out of bounds, so a window that starts past an array's end has all of its own masked. A start that
/// wraps only loses the saving.
static Value buildReachesArray(TileBuilder &builder, WrittenWindow window, Value start) {
  Value extent = window.length();
  start = builder.cast(start, extent.getType());
  if (window.offset)
    start = arith::AddIOp::create(builder, builder.cast(window.offset, extent.getType()), start);
  return builder.compare(arith::CmpIPredicate::slt, start, extent);
}

std::optional<WrittenWindow> findCommonEdge(array::GridOp grid, ArrayRef<WrittenWindow> writes, int64_t side) {
  // An array that is shorter than a joined tile has one program, which starts with it.
  if (!writes.empty() && isEdgeOfJoined(grid->getParentOfType<array::KernelOp>(), writes.front()))
    return writes.front();
  // Such a window starts within the array only at 0, and one that starts before that ends before it too.
  auto agrees = [&](const WrittenWindow &window) {
    return (!window.offset || knownFactor(window.offset) % side == 0) && window.length() == writes.front().length();
  };
  if (writes.empty() || !llvm::all_of(writes, agrees) || contains<array::CheckOp>(grid))
    return std::nullopt;
  return writes.front();
}

void skipIdleParts(array::GridOp grid, ArrayRef<SmallVector<WrittenWindow>> writes, ArrayRef<Value> starts) {
  scf::ForOp loop = findSummingLoop(*grid.getBody());
  if (!loop || contains<array::CheckOp>(grid))
    return;
  Operation *step = grid.getBody()->findAncestorOpInBlock(*loop);
  auto isKnown = [&](WrittenWindow window) { return !window.offset || computeBefore(window.offset, step); };
  TileBuilder builder(step);
  Value hasWork = builder.constant(1, builder.getI1Type());
  for (auto [windows, start] : llvm::zip(writes, starts)) {
    if (!start || !llvm::all_of(windows, isKnown))
      continue;
    Value reachesAny = builder.constant(0, builder.getI1Type());
    for (WrittenWindow window : windows)
      reachesAny = builder.either(buildReachesArray(builder, window, start), reachesAny);
    hasWork = builder.both(reachesAny, hasWork);
  }
  builder.named(hasWork, "has_work");
  // A partner or a slice still has to meet this part before and after the loop.
  builder.setInsertionPoint(loop);
  loop.setUpperBound(builder.select(hasWork, loop.getUpperBound(), loop.getLowerBound()));
  guardRestAfter(loop, hasWork);
}

} // namespace kernelc::tile
