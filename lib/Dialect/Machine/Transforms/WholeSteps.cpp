#include "WholeSteps.h"

#include "DecidedBorders.h"
#include "HarmlessSides.h"
#include "LaneMapper.h"
#include "RowAlignment.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

using Predicate = arith::CmpIPredicate;

/// A row of so many registers and cache lines repays one step more, if that aligns its accesses.
constexpr int64_t minStepsToAlign = 4;

/// Whether a point may as well run twice.
bool isRepeatable(scf::ForOp points) {
  auto visit = [](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return WalkResult(
        success(load ? load.getInvariant() : isa<StoreOp, array::CheckOp, scf::IfOp>(op) || isMemoryEffectFree(op)));
  };
  return !points.getBody()->walk(visit).wasInterrupted();
}

/// A branch that is most of the body, and goes the same way along a row. It is better taken once than in each step.
scf::IfOp findTestOfRow(scf::ForOp points) {
  for (auto branch : points.getOps<scf::IfOp>())
    if (2 * sizeOf(branch) > sizeOf(points) && areComputableOutside(branch.getCondition(), points))
      return branch;
  return nullptr;
}

class WholeSteps {
public:
  WholeSteps(scf::ForOp points, int64_t lanes)
      : points(points), rows(points->getParentOfType<scf::ForOp>()), lanes(lanes), reach(reachOfShifts(points)),
        builder(rows) {}

  void build() {
    count = builder.cast(builder.subtract(points.getUpperBound(), points.getLowerBound()), builder.getI32Type());
    lead = builder.named(chooseLead(), "lead");
    builder.setInsertionPoint(points);
    scf::IfOp test = findTestOfRow(points);
    if (!test)
      return emitRow();
    auto side = [&](bool holds) {
      return [&, outcome = builder.constant(holds, builder.getI1Type())] {
        test.getConditionMutable().assign(outcome);
        emitRow();
        return SmallVector<Value>();
      };
    };
    IRMapping copies;
    Value condition = cloneSlice(builder, test.getCondition(), points, copies);
    auto whenTrue = side(true), whenFalse = side(false);
    builder.branch(condition, whenTrue, whenFalse);
  }

private:
  void emitRow() {
    Value first = points.getLowerBound(), last = builder.named(builder.add(points.getUpperBound(), -lanes), "last");
    std::array bodies = {copyForPointsNear({.first = true, .last = false}, points),
                         copyForPointsNear({.first = false, .last = false}, points),
                         copyForPointsNear({.first = false, .last = true}, points)};
    bool repeats = llvm::all_of(bodies, isRepeatable);
    emitStep(bodies[0], first, repeats ? nullptr : compareLanes(Predicate::slt, lead));

    Value second = builder.add(first, builder.cast(lead, first.getType()));
    auto loop = scf::ForOp::create(builder, second, last, builder.constant(lanes, first.getType()));
    OpBuilder::InsertPoint afterLoop = builder.saveInsertionPoint();
    builder.setInsertionPointToStart(loop.getBody());
    emitStep(bodies[1], loop.getInductionVar(), /*mask=*/nullptr);
    builder.restoreInsertionPoint(afterLoop);

    Value isNew = repeats ? nullptr : compareLanes(Predicate::sge, builder.subtract(number(lanes), restAfter(lead)));
    emitStep(bodies[2], last, isNew);
    for (scf::ForOp body : bodies)
      body.erase();
  }

  Value number(int64_t value) { return builder.constant(value, builder.getI32Type()); }

  /// What the loop leaves to the last step: at least one point, and at most all of its lanes.
  Value restAfter(Value ahead) {
    return builder.add(builder.both(builder.add(builder.subtract(count, ahead), -1), number(lanes - 1)), 1);
  }

  /// The points ahead of the loop. Both it and the rest have to keep the loop beyond the reach of the borders.
  Value chooseLead() {
    Value lacking = builder.max(builder.subtract(number(reach.ahead), restAfter(number(lanes))), number(0));
    Value plain = builder.subtract(number(lanes), lacking);
    Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
    std::optional<RowAlignment> alignment = RowAlignment::ofBusiestArray(points, uniformity);
    if (!alignment)
      return plain;

    // A clamp may give the first row the place of the second.
    Value aligned = alignedLead(*alignment, 1);
    Value serves = builder.compare(Predicate::eq, aligned, alignedLead(*alignment, 2));
    serves = builder.both(serves, builder.compare(Predicate::sge, aligned, number(reach.back)));
    serves = builder.both(serves, builder.compare(Predicate::sge, restAfter(aligned), number(reach.ahead)));
    Value isLong =
        builder.compare(Predicate::sge, count, number(minStepsToAlign * std::max(alignment->period(), lanes)));
    Value addsNoStep = builder.compare(Predicate::sge, aligned, restAfter(number(lanes)));
    return arith::SelectOp::create(builder, builder.both(serves, builder.either(isLong, addsNoStep)), aligned, plain);
  }

  /// Of one of the first rows, which stands for all so that none has to work it out.
  Value alignedLead(const RowAlignment &alignment, int64_t row) {
    IndexBuilder inRow(points);
    Value missing = alignment.pointsUntilAligned(inRow, points.getLowerBound());
    Value index = arith::AddIOp::create(builder, rows.getLowerBound(), builder.constant(row, rows.getStep().getType()));
    missing = builder.cast(cloneSliceAt(builder, missing, rows, rows.getInductionVar(), index), count.getType());
    Value past = arith::SubIOp::create(builder, number(0), missing);
    return builder.subtract(number(lanes), builder.both(past, number(std::min(alignment.period(), lanes) - 1)));
  }

  Value compareLanes(Predicate predicate, Value limit) {
    Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
    LaneMapper mapper(builder, uniformity, lanes);
    return builder.named(builder.compare(predicate, mapper.laneNumbers(limit.getType()), mapper.broadcast(limit)),
                         "active");
  }

  void emitStep(scf::ForOp body, Value start, Value mask) {
    Uniformity uniformity(cast<BlockArgument>(body.getInductionVar()));
    markHarmlessSides(body, uniformity);
    LaneMapper(builder, uniformity, lanes).mapPoints(body, start, mask);
  }

  scf::ForOp points, rows;
  int64_t lanes;
  Reach reach;
  IndexBuilder builder;
  Value count, lead;
};

} // namespace

void buildWholeSteps(scf::ForOp points, int64_t lanes) { WholeSteps(points, lanes).build(); }

} // namespace kernelc::machine
