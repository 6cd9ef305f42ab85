#include "MaskedSteps.h"

#include "DecidedBorders.h"
#include "HarmlessSides.h"
#include "LaneMapper.h"
#include "RangeTests.h"

using namespace mlir;

namespace kernelc::machine {

using Predicate = arith::CmpIPredicate;

/// A range such as `1..w - 1` starts where the array's row does, if the idle lanes ahead of it take no more steps.
static Value countLeadingLanes(IndexBuilder &builder, Value first, Value count, int64_t lanes) {
  Type type = count.getType();
  Value zero = builder.constant(0, type), lastLane = builder.constant(lanes - 1, type);
  Value skipped = builder.both(builder.cast(first, type), lastLane);
  Value fits = builder.compare(Predicate::sle, skipped, builder.both(builder.subtract(zero, count), lastLane));
  return builder.createOrFold<arith::SelectOp>(fits, skipped, zero);
}

void buildMaskedSteps(scf::ForOp points, int64_t lanes) {
  scf::ForOp body = copyForPointsNear({.first = true, .last = true}, points);
  joinRangeTests(body);
  Uniformity uniformity(cast<BlockArgument>(body.getInductionVar()));
  markHarmlessSides(body, uniformity);

  auto rows = points->getParentOfType<scf::ForOp>();
  IndexBuilder builder(rows);
  LaneMapper mapper(builder, uniformity, lanes);
  Type narrow = builder.getI32Type();
  Value first = points.getLowerBound(), step = builder.constant(lanes, narrow);
  Value count = builder.named(builder.cast(builder.subtract(points.getUpperBound(), first), narrow), "count");
  Value from = builder.subtract(builder.constant(0, narrow), countLeadingLanes(builder, first, count, lanes));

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
  rows->moveBefore(next);
  builder.setInsertionPoint(points);
  mapper.mapPoints(body, start, active);
  body.erase();
}

} // namespace kernelc::machine
