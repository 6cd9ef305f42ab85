#include "ShortRowSteps.h"

#include "ChosenLoads.h"
#include "LaneMapper.h"
#include "RangeTests.h"
#include "RowAlignment.h"
#include "UniformTests.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

using Predicate = arith::CmpIPredicate;

/// A row of so many registers and cache lines repays one step more, if that aligns its accesses.
constexpr int64_t minStepsToAlign = 4;
/// Of the work that a step may do in vain, with that for the offsets.
constexpr int64_t maxHarmlessCost = 64;

/// A test of the point's place mostly passes in some lane, so a short side that only reads along rows need not ask.
void markHarmlessSides(scf::ForOp points, const Uniformity &uniformity) {
  auto isHarmless = [&](Operation &op) {
    auto load = dyn_cast<LoadOp>(op);
    return load ? uniformity.isUniform(load.getBase()) && uniformity.strideOf(load.getOffset()) == 1
                : op.getNumRegions() == 0 && isPure(&op);
  };
  points.walk([&](scf::IfOp branch) {
    if (uniformity.isUniform(branch.getCondition()) ||
        !areComputableOutside(branch.getCondition(), points, points.getInductionVar()))
      return;
    for (Block *side : {branch.thenBlock(), branch.elseBlock()}) {
      if (!side || !llvm::all_of(*side, isHarmless) ||
          llvm::sum_of(llvm::map_range(llvm::make_pointer_range(*side), costOf)) > maxHarmlessCost)
        continue;
      side->getTerminator()->setAttr(harmlessSideMark, UnitAttr::get(branch.getContext()));
      for (Operation &op : *side)
        if (uniformity.areUniform(op.getResults()))
          allowWrapping(&op);
    }
  });
}

/// The idle lanes ahead of a row's first point. All rows have as many, so that none has to work it out.
Value countLeadingLanes(IndexBuilder &builder, scf::ForOp points, const Uniformity &uniformity, Value count,
                        int64_t lanes) {
  Type type = count.getType();
  Value first = points.getLowerBound(), zero = builder.constant(0, type), lastLane = builder.constant(lanes - 1, type);
  // A range such as `1..w - 1` starts where the array's row does, if that takes no more steps.
  Value skipped = builder.both(builder.cast(first, type), lastLane);
  Value fits = builder.compare(Predicate::sle, skipped, builder.both(builder.subtract(zero, count), lastLane));
  Value lead = builder.createOrFold<arith::SelectOp>(fits, skipped, zero);

  std::optional<RowAlignment> alignment = RowAlignment::ofBusiestArray(points, uniformity);
  if (!alignment || points->hasAttr(smallGridMark))
    return lead;
  Value missing = alignment->pointsUntilAligned(builder, first);
  Value misalignment = builder.both(arith::SubIOp::create(builder, builder.constant(0, missing.getType()), missing),
                                    builder.constant(std::min(alignment->period(), lanes) - 1, missing.getType()));
  auto rows = points->getParentOfType<scf::ForOp>();
  IndexBuilder ahead(rows);
  auto ofRow = [&](int64_t number) {
    Value row = arith::AddIOp::create(ahead, rows.getLowerBound(), ahead.constant(number, rows.getStep().getType()));
    return ahead.cast(cloneSliceAt(ahead, misalignment, rows, rows.getInductionVar(), row), type);
  };
  // A clamp may give the first row the place of the second.
  Value past = ofRow(1), rowsAgree = ahead.compare(Predicate::eq, past, ofRow(2));
  int64_t minLength = minStepsToAlign * std::max(alignment->period(), lanes);
  Value isLong = builder.compare(Predicate::sge, count, builder.constant(minLength, type));
  Value cannotWrap = builder.compare(Predicate::sge, first, builder.constant(0, first.getType()));
  return arith::SelectOp::create(builder, builder.both(builder.both(isLong, cannotWrap), rowsAgree), past, lead);
}

} // namespace

scf::ForOp buildShortRowSteps(scf::ForOp points, int64_t lanes) {
  separateUniformTests(points);
  branchOverChosenLoads(points);
  joinRangeTests(points);

  auto rows = points->hasAttr(smallGridMark) ? points->getParentOfType<scf::ForOp>() : nullptr;
  IndexBuilder builder(rows ? rows : points);
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  markHarmlessSides(points, uniformity);
  LaneMapper mapper(builder, uniformity, lanes);
  Type narrow = builder.getI32Type();
  Value first = points.getLowerBound(), step = builder.constant(lanes, narrow);
  Value count = builder.named(builder.cast(builder.subtract(points.getUpperBound(), first), narrow), "count");
  Value from =
      builder.subtract(builder.constant(0, narrow), countLeadingLanes(builder, points, uniformity, count, lanes));

  // The lanes carry their places in the row along, so that a mask costs one comparison.
  Value firstPlaces = arith::AddIOp::create(builder, mapper.laneNumbers(narrow), mapper.broadcast(from));
  auto steps = scf::ForOp::create(builder, from, count, step, firstPlaces);
  builder.setInsertionPointToStart(steps.getBody());
  Value places = builder.named(steps.getRegionIterArg(0), "places");
  Value start = builder.add(first, builder.cast(steps.getInductionVar(), first.getType()));
  start.setLoc(points.getInductionVar().getLoc());
  if (first.getType() == narrow)
    mapper.countFrom(start, arith::AddIOp::create(builder, mapper.broadcast(first), places));
  Value active = builder.named(builder.compare(Predicate::ult, places, mapper.broadcast(count)), "active");
  auto next = arith::AddIOp::create(builder, places, mapper.broadcast(step));
  scf::YieldOp::create(builder, next.getResult());
  if (rows)
    rows->moveBefore(next);
  builder.setInsertionPoint(rows ? points.getOperation() : next);
  mapper.mapPoints(points, start, active);
  return steps;
}

} // namespace kernelc::machine
