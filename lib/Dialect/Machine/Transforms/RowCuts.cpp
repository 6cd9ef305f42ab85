#include "RowCuts.h"

#include "RowAccesses.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace kernelc::machine {

using Predicate = arith::CmpIPredicate;

/// Each is measured again at every cut.
constexpr size_t maxBorders = 16;
constexpr int64_t minRemainderPeriod = 64;
constexpr int64_t minPeriodsToAlign = 12;
constexpr int64_t minPeriodsToStream = 32;

RowCuts::RowCuts(scf::ForOp points, const Uniformity &uniformity, int64_t lanes)
    : points(points), uniformity(uniformity), lanes(lanes), store(RowAlignment::ofFirstStore(points, uniformity)) {
  findBorders();
}

Uniformity RowCuts::withinStretch() const {
  Uniformity::Given strides;
  for (const Border &border : borders)
    strides[border.op->getResult(0)] = isa<arith::CmpIOp>(border.op) ? 0 : 1;
  return Uniformity(cast<BlockArgument>(points.getInductionVar()), strides);
}

static bool hasLongPeriod(Operation *op) {
  return isa<arith::RemSIOp, arith::RemUIOp, array::RemOp>(op) &&
         getConstantIntValue(op->getOperand(1)).value_or(minRemainderPeriod) >= minRemainderPeriod;
}

void RowCuts::findBorders() {
  Uniformity inStretch = uniformity;
  points.walk([&](Operation *op) {
    bool isTest = isa<arith::CmpIOp>(op);
    if (borders.size() == maxBorders || (isTest ? isForRowEnds(op) : !hasLongPeriod(op)))
      return;
    bool isSwapped = isTest && inStretch.isUniform(op->getOperand(0));
    if (inStretch.strideOf(op->getOperand(isSwapped)) != 1 || !inStretch.isUniform(op->getOperand(!isSwapped)) ||
        !areComputableOutside(op->getOperands(), points, points.getInductionVar()))
      return;
    borders.push_back({op, isSwapped});
    inStretch = withinStretch();
  });

  // A math function would round differently on scalars in a stretch and on vectors in a step.
  points.walk([&](Operation *op) {
    if (roundsByLanes(op) && uniformity.isVarying(op->getResult(0)) != inStretch.isVarying(op->getResult(0)))
      borders.clear();
  });
}

Value RowCuts::buildSpans(IndexBuilder &builder, int64_t periods) const {
  Value length = arith::SubIOp::create(builder, points.getUpperBound(), points.getLowerBound());
  int64_t period = store ? std::max(store->period(), lanes) : lanes;
  return builder.compare(Predicate::uge, length, builder.constant(periods * period, length.getType()));
}

Value RowCuts::buildIsLong(IndexBuilder &builder) const {
  return builder.named(buildSpans(builder, minPeriodsToAlign), "is_long");
}

Value RowCuts::buildMayStream(IndexBuilder &builder) const { return buildSpans(builder, minPeriodsToStream); }

/// The values of `moving` at which a comparison with `fixed` differs from that of the value before.
static SmallVector<Value> turningPoints(IndexBuilder &builder, Predicate predicate, Value fixed, bool isSwapped) {
  Type type = fixed.getType();
  Value next = builder.createOrFold<arith::AddIOp>(fixed, builder.constant(1, type));
  if (predicate == Predicate::eq || predicate == Predicate::ne)
    return {fixed, next};
  bool isSigned = llvm::is_contained({Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge}, predicate);
  bool turnsAtFixed = llvm::is_contained({Predicate::slt, Predicate::sge, Predicate::ult, Predicate::uge}, predicate);
  return {turnsAtFixed != isSwapped ? fixed : next,
          builder.constant(isSigned ? llvm::minIntN(type.getIntOrFloatBitWidth()) : 0, type)};
}

/// The points after `start` that are on its side of the border, as an unsigned number.
Value RowCuts::pointsThatAgree(IndexBuilder &builder, const Border &border, Value start) const {
  Value moving = computeAt(builder, border.op->getOperand(border.isSwapped), points, start);
  Value fixed = computeAt(builder, border.op->getOperand(!border.isSwapped), points, start);
  Type type = moving.getType();
  Value zero = builder.constant(0, type), one = builder.constant(1, type);
  Value second = arith::AddIOp::create(builder, moving, one);
  auto until = [&](Value turn) -> Value { return arith::SubIOp::create(builder, turn, second); };

  if (auto test = dyn_cast<arith::CmpIOp>(border.op)) {
    SmallVector<Value> turns = turningPoints(builder, test.getPredicate(), fixed, border.isSwapped);
    Value first = until(turns.front());
    return arith::MinUIOp::create(builder, first, until(turns.back()));
  }
  // Signed and unsigned remainders are alike on positive numbers. Others are left to the masked steps.
  Value period = builder.max(fixed, one);
  Value inPeriod = builder.subtract(builder.add(period, -1), builder.remainder(moving, period));
  Value positive = until(builder.constant(llvm::minIntN(type.getIntOrFloatBitWidth()), type));
  Value hasPeriod = builder.compare(Predicate::sgt, fixed, zero);
  Value applies = builder.both(builder.compare(Predicate::sge, moving, zero), hasPeriod);
  return arith::SelectOp::create(builder, applies, builder.min(inPeriod, positive), zero);
}

RowCuts::Lengths RowCuts::measure(IndexBuilder &builder, Value start, Value left, Value isLong, Value streams) const {
  Type wide = builder.getI64Type();
  auto number = [&](int64_t value) { return builder.constant(value, wide); };
  Value further = builder.add(left, -1);
  for (const Border &border : borders) {
    Value count = pointsThatAgree(builder, border, start);
    further = arith::MinUIOp::create(builder, further,
                                     count.getType() == wide ? count : arith::ExtUIOp::create(builder, wide, count));
  }
  Value stretch = builder.roundDown(builder.add(further, 1), lanes), step = number(lanes);

  if (store) {
    auto choose = [&](Value condition, Value a, Value b) {
      return builder.createOrFold<arith::SelectOp>(condition, a, b);
    };
    Value grain = choose(streams, number(store->period()), number(std::min(store->period(), lanes)));
    Value lead = builder.both(store->pointsUntilAligned(builder, start), builder.add(grain, -1));
    lead = builder.named(choose(isLong, lead, number(0)), "lead");
    Value isAligned = builder.isZero(lead);
    stretch = choose(isAligned, builder.both(stretch, builder.subtract(number(0), grain)), number(0));
    step = choose(isAligned, step, builder.min(lead, step));
  }
  return {builder.named(stretch, "stretch"),
          builder.named(builder.min(builder.subtract(left, stretch), step), "count")};
}

} // namespace kernelc::machine
