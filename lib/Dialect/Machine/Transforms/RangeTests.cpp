#include "RangeTests.h"

#include "LaneMapper.h"
#include "kernelc/Analysis/Comparison.h"
#include "kernelc/Analysis/Invariance.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

using Predicate = arith::CmpIPredicate;

/// The point's index is at least, or else less than, `value + addend`.
struct Bound {
  Value value;
  int64_t addend;
  bool isLower;
};

std::optional<Bound> asBound(Value term, scf::ForOp points) {
  auto test = term.getDefiningOp<arith::CmpIOp>();
  if (!test)
    return std::nullopt;
  Comparison order(test, /*holds=*/true);
  if (order.predicate != Predicate::slt && order.predicate != Predicate::sle)
    return std::nullopt;
  if (order.rhs == points.getInductionVar() && areComputableOutside(order.lhs, points))
    return Bound{order.lhs, order.gap(), /*isLower=*/true};
  if (order.lhs == points.getInductionVar() && areComputableOutside(order.rhs, points))
    return Bound{order.rhs, 1 - order.gap(), /*isLower=*/false};
  return std::nullopt;
}

/// Empty unless every term is a bound.
SmallVector<Bound> findBounds(scf::IfOp branch, scf::ForOp points, const Uniformity &uniformity) {
  SmallVector<Bound> bounds;
  for (Value term : splitIntoTerms(branch.getCondition(), /*isConjunction=*/true, uniformity)) {
    std::optional<Bound> bound = asBound(term, points);
    if (!bound)
      return {};
    bounds.push_back(*bound);
  }
  return bounds;
}

void testRange(scf::IfOp branch, ArrayRef<Bound> bounds, scf::ForOp points) {
  IndexBuilder builder(branch);
  Type wide = builder.getI64Type(), narrow = builder.getI32Type();
  Value first = builder.cast(points.getLowerBound(), wide), limit = builder.cast(points.getUpperBound(), wide);
  for (const Bound &bound : bounds) {
    Value at = builder.add(builder.cast(bound.value, wide), bound.addend);
    if (bound.isLower)
      first = builder.max(first, at);
    else
      limit = builder.min(limit, at);
  }
  Value length = builder.cast(builder.max(builder.subtract(limit, first), builder.constant(0, wide)), narrow);
  Value place = arith::SubIOp::create(builder, points.getInductionVar(), builder.cast(first, narrow));
  branch.getConditionMutable().assign(builder.named(builder.compare(Predicate::ult, place, length), "in_range"));
  branch->setAttr(failsInIdleLanesMark, builder.getUnitAttr());
}

/// Goes only into branches that all lanes agree on, since in others more lanes are idle than the bounds tell.
void joinWithin(Region &region, scf::ForOp points, const Uniformity &uniformity) {
  for (scf::IfOp branch : region.getOps<scf::IfOp>()) {
    if (uniformity.isUniform(branch.getCondition())) {
      for (Region &side : branch->getRegions())
        joinWithin(side, points, uniformity);
    } else if (SmallVector<Bound> bounds = findBounds(branch, points, uniformity); bounds.size() > 1) {
      testRange(branch, bounds, points);
    }
  }
}

} // namespace

void joinRangeTests(scf::ForOp points) {
  auto index = cast<BlockArgument>(points.getInductionVar());
  if (index.getType().isInteger(32))
    joinWithin(points.getRegion(), points, Uniformity(index));
}

} // namespace kernelc::machine
