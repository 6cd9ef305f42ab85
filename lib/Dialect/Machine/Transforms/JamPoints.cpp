#include "Adds.h"
#include "Jammer.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_JAMPOINTS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

SmallVector<Value> countFrom(IndexBuilder &builder, Value start, int64_t count) {
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t number) { return builder.add(start, number); });
}

/// The branch that a body consists of, if a copy of it for each point would be too much code.
scf::IfOp largeGuardOf(scf::ForOp loop, int64_t count) {
  constexpr int64_t maxCopiedSize = 800;
  auto guard = dyn_cast_or_null<scf::IfOp>(loop.getBody()->getTerminator()->getPrevNode());
  auto isArithmetic = [&](Operation &op) { return &op == guard || (op.getNumRegions() == 0 && isPure(&op)); };
  return guard && sizeOf(guard) * count > maxCopiedSize && llvm::all_of(*loop.getBody(), isArithmetic) ? guard
                                                                                                       : nullptr;
}

/// The loop itself stays for the groups at the ends of a row, which may be incomplete.
void jam(scf::ForOp loop, int64_t count) {
  Uniformity alongRow = alongJammedRow(cast<BlockArgument>(loop.getInductionVar()));
  sinkAdds(*loop.getBody(), [&](AddOp add) { return !alongRow.isVarying(add.getOffset()); });

  IndexBuilder builder(loop);
  Value length = builder.subtract(loop.getUpperBound(), loop.getLowerBound());
  Value isWhole = builder.compare(arith::CmpIPredicate::eq, length, builder.constant(count, length.getType()));
  loop->removeAttr(pointLoopMark);
  bool isAlwaysWhole = matchPattern(isWhole, m_One());
  if (!isAlwaysWhole) {
    auto branch = scf::IfOp::create(builder, isWhole, /*withElseRegion=*/true);
    loop->moveBefore(branch.elseYield());
    builder.setInsertionPoint(branch.thenYield());
  }

  // A whole group starts at a multiple of its size, and rounding down says so.
  Value start =
      loop->hasAttr(startsAnywhereMark) ? loop.getLowerBound() : builder.roundDown(loop.getLowerBound(), count);
  start.setLoc(loop.getInductionVar().getLoc());
  SmallVector<Value> indices = countFrom(builder, start, count);
  if (scf::IfOp guard = largeGuardOf(loop, count))
    jamGuardedBody(builder, loop, indices, guard);
  else
    jamBody(builder, loop, indices, /*spacing=*/1);
  if (isAlwaysWhole)
    loop.erase();
}

/// A loop over the rows of a whole brick, which leaves nothing behind. What rows share, they read in different trips of
/// their loops, so those are unrolled.
void jamRows(scf::ForOp loop, int64_t count) {
  loop.getBody()->walk([](scf::ForOp inner) { unrollFully(inner, constantTrips(inner).value_or(0)); });
  sinkAdds(*loop.getBody(), [](AddOp) { return true; });
  IndexBuilder builder(loop);
  SmallVector<Value> rows = countFrom(builder, loop.getLowerBound(), count);
  if (loop->hasAttr(rowByRowMark))
    copyRowByRow(builder, loop, rows);
  else
    jamBody(builder, loop, rows, /*spacing=*/std::nullopt);
  loop.erase();
}

void jamSpaced(scf::ForOp loop, int64_t count, int64_t spacing) {
  sinkAdds(*loop.getBody(), [](AddOp) { return true; });
  IndexBuilder builder(loop);
  jamBody(builder, loop, countFrom(builder, loop.getLowerBound(), count), spacing);
  loop.erase();
}

/// Whether a point may run a second time in step with itself, if it then adds only zeros. Under a branch that points
/// differ on they are not in step, so the second run would see or undo what the first has changed there.
bool isRepeatable(scf::ForOp row) {
  Uniformity alongRow(cast<BlockArgument>(row.getInductionVar()));
  auto dependsOnMemory = [](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return isa<AddOp>(op) || (load && !load.getInvariant()) ? WalkResult::interrupt() : WalkResult::advance();
  };
  auto visit = [&](Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return WalkResult(success(alongRow.isUniform(branch.getCondition()) || !contains<StoreOp>(op) ||
                                !op->walk(dependsOnMemory).wasInterrupted()));
    return WalkResult(success(isa<LoadOp, StoreOp, PrefetchOp, AddOp, SumOp, IncreaseOp, ChallengeOp, TotalOp,
                                  PoolRowsOp, array::CheckOp, scf::ForOp>(op) ||
                              (op->getNumRegions() == 0 && isPure(op))));
  };
  return !row.getBody()->walk(visit).wasInterrupted();
}

/// Makes a trip past the end of the row one more run of the point at `first`, which takes no branch.
void repeatPastEnd(scf::ForOp row, Value first) {
  Value index = row.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(index.getUses()));
  IndexBuilder builder(&row.getBody()->front());
  Value exists = builder.compare(arith::CmpIPredicate::ult, index, row.getUpperBound());
  Value point = arith::SelectOp::create(builder, index.getLoc(), exists, index, first);
  for (OpOperand *use : uses)
    use->set(point);

  auto countOnce = [&](auto add) {
    builder.setInsertionPoint(add);
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(add.getValue().getType()));
    add.getValueMutable().assign(arith::SelectOp::create(builder, exists, add.getValue(), zero));
  };
  // The totals of a column may hold those of other threads.
  bool sumsColumns = contains<PoolRowsOp>(row);
  row.walk([&](Operation *op) {
    if (!sumsColumns || enclosingLoop(op, columnLoopMark))
      TypeSwitch<Operation *>(op).Case<AddOp, IncreaseOp>(countOnce);
  });
}

int64_t countUsualLoads(scf::ForOp row) {
  int64_t loads = 0;
  row.walk<WalkOrder::PreOrder>([&](Operation *op) {
    loads += isa<LoadOp>(op);
    auto branch = dyn_cast<scf::IfOp>(op);
    return branch && isRare(branch) ? WalkResult::skip() : WalkResult::advance();
  });
  return loads;
}

/// Without wide loads a thread has too few bytes in flight, so it runs several of its trips along a row as one.
void jamTrips(scf::ForOp row, int64_t points) {
  constexpr int64_t maxSize = 600, maxLoadsForFourTrips = 4;
  int64_t loads = countUsualLoads(row), maxTrips = loads <= maxLoadsForFourTrips ? 4 : 2;
  int64_t trips = std::min<int64_t>({points, maxTrips, int64_t(llvm::bit_floor<uint64_t>(maxSize / sizeOf(row)))});
  if (trips < 2 || loads == 0 || !isRepeatable(row))
    return;
  sinkAdds(*row.getBody(), [](AddOp) { return true; });

  // A launch has about one thread for `points` of a row's fewer than 2^31, so no index wraps as an unsigned number.
  IndexBuilder builder(row);
  Value step = arith::MulIOp::create(builder, row.getStep(), builder.constant(trips, row.getStep().getType()));
  auto jammed = scf::ForOp::create(builder, row.getLowerBound(), row.getUpperBound(), step);
  jammed->setAttrs(row->getAttrs());

  builder.setInsertionPointToStart(jammed.getBody());
  SmallVector<Value> indices = {builder.named(jammed.getInductionVar(), "first")};
  while (std::ssize(indices) < trips)
    indices.push_back(arith::AddIOp::create(builder, indices.back(), row.getStep()));
  repeatPastEnd(row, indices.front());
  jamBody(builder, row, indices, /*spacing=*/std::nullopt);
  row.erase();
}

struct JamPoints : impl::JamPointsBase<JamPoints> {
  void runOnOperation() override {
    int64_t points = getOperation().getPointsPerThread();
    auto isOverRows = [](scf::ForOp loop) { return loop->hasAttr(pointLoopMark) && constantTrips(loop); };
    getOperation().walk([&](scf::ForOp loop) {
      if (isOverRows(loop))
        jamRows(loop, *constantTrips(loop));
    });
    getOperation().walk([&](scf::ForOp loop) {
      if (Attribute mark = loop->getAttr(pointLoopMark))
        jam(loop, isa<IntegerAttr>(mark) ? cast<IntegerAttr>(mark).getInt() : points);
    });
    getOperation().walk([&](scf::ForOp loop) {
      if (auto spacing = loop->getAttrOfType<IntegerAttr>(spacedPointsMark))
        jamSpaced(loop, *constantTrips(loop), spacing.getInt());
      else if (loop->removeAttr(jammedTripsMark) && loop.getInitArgs().empty())
        jamTrips(loop, points);
    });
  }
};

} // namespace
} // namespace kernelc::machine
