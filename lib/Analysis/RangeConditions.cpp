// What a condition implies, and what implies it.

#include "kernelc/Analysis/RangeFacts.h"

#include "kernelc/Analysis/Comparison.h"
#include "kernelc/Analysis/Shifts.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using Predicate = arith::CmpIPredicate;

namespace kernelc {
namespace {

/// How many parts of one condition are looked at.
constexpr int maxParts = 64;

struct Claim {
  Value condition;
  bool holds;
};

/// A claim as all, or as any, of simpler ones.
struct Parts {
  SmallVector<Claim, 2> claims;
  bool needsAll = true;
};

} // namespace

static Parts partsOf(Claim claim) {
  auto [value, holds] = claim;
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp, arith::OrIOp>(op))
    return {{{op->getOperand(0), holds}, {op->getOperand(1), holds}}, isa<arith::AndIOp>(op) == holds};
  if (isa_and_nonnull<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return {{{op->getOperand(0), !holds}}};

  // `a && b` and `a || b`, where b cannot be evaluated ahead.
  if (auto branch = dyn_cast_or_null<scf::IfOp>(op)) {
    unsigned number = cast<OpResult>(value).getResultNumber();
    Value sides[] = {branch.elseYield().getOperand(number), branch.thenYield().getOperand(number)};
    for (bool taken : {false, true})
      if (holds ? matchPattern(sides[!taken], m_Zero()) : matchPattern(sides[!taken], m_One()))
        return {{{branch.getCondition(), taken}, {sides[taken], holds}}};
  }
  return {};
}

static arith::CmpIOp asComparisonOfNumbers(Value condition) {
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  return comparison && RangeFacts::isNumber(comparison.getLhs()) ? comparison : nullptr;
}

void RangeFacts::assume(Value condition, bool holds) {
  if (known.try_emplace(condition, holds).second)
    knownInOrder.push_back(condition);
  for (const Polynomial &fact : factsOf(condition, holds))
    prover.assume(fact);
}

RangeFacts::Facts RangeFacts::factsOf(Value condition, bool holds) {
  Facts facts;
  SmallVector<Claim> pending = {{condition, holds}};
  for (int count = 0; count < maxParts && !pending.empty(); ++count) {
    Claim claim = pending.pop_back_val();
    if (arith::CmpIOp comparison = asComparisonOfNumbers(claim.condition))
      addFactsOf(comparison, claim.holds, facts);
    else if (Parts parts = partsOf(claim); parts.needsAll)
      pending.append(parts.claims);
    if (auto choice = claim.condition.getDefiningOp<arith::SelectOp>())
      for (bool taken : {false, true})
        if (proves(choice.getCondition(), taken))
          pending.push_back({taken ? choice.getTrueValue() : choice.getFalseValue(), claim.holds});
  }
  return facts;
}

void RangeFacts::addFactsOf(arith::CmpIOp op, bool holds, Facts &facts) {
  Comparison comparison(op, holds);
  Polynomial excess = formOf(comparison.rhs) - formOf(comparison.lhs);
  if (comparison.predicate == Predicate::eq) {
    facts.append({excess, -excess});
  } else if (comparison.predicate == Predicate::ne) {
    if (int sign = prover.signOf(excess))
      facts.push_back(excess * sign - 1);
  } else if (!comparison.isUnsigned()) {
    facts.push_back(excess - comparison.gap());
  } else if (isAtLeast(comparison.rhs, 0)) {
    facts.append({formOf(comparison.lhs), excess - comparison.gap()});
  }
}

bool RangeFacts::proves(Value condition, bool expected) {
  int partsLeft = maxParts;
  return provesWithin(condition, expected, partsLeft);
}

bool RangeFacts::provesWithin(Value condition, bool expected, int &partsLeft) {
  if (auto found = known.find(condition); found != known.end())
    return found->second == expected;
  if (APInt constant; matchPattern(condition, m_ConstantInt(&constant)))
    return constant.getBoolValue() == expected;
  if (--partsLeft < 0)
    return false;
  if (arith::CmpIOp comparison = asComparisonOfNumbers(condition))
    return provesComparison(comparison, expected);

  Parts parts = partsOf({condition, expected});
  auto isProved = [&](Claim part) { return provesWithin(part.condition, part.holds, partsLeft); };
  return !parts.claims.empty() &&
         (parts.needsAll ? llvm::all_of(parts.claims, isProved) : llvm::any_of(parts.claims, isProved));
}

bool RangeFacts::provesComparison(arith::CmpIOp op, bool expected) {
  Comparison comparison(op, expected);
  Polynomial lhs = formOf(comparison.lhs), rhs = formOf(comparison.rhs);
  if (comparison.predicate == Predicate::eq)
    return lhs == rhs;
  if (comparison.predicate == Predicate::ne)
    return prover.proves(rhs - lhs - 1) || prover.proves(lhs - rhs - 1);
  if (!comparison.isUnsigned())
    return prover.proves(rhs - lhs - comparison.gap());

  // What lies between zero and a value of its own type has not wrapped, whatever its parts did.
  auto liesWithin = [&](const Polynomial &form) {
    return prover.proves(form) && prover.proves(rhs - form - comparison.gap());
  };
  return liesWithin(lhs) || (unwrappedForms.contains(comparison.lhs) && liesWithin(unwrappedFormOf(comparison.lhs)));
}

std::optional<Polynomial> RangeFacts::leastInLoops(Polynomial goal) {
  for (auto pivot = goal.latestSymbol(); pivot && *pivot >= firstSymbolOfGrid; pivot = goal.latestSymbol()) {
    auto loop = loopRanges.find(*pivot);
    std::optional<Polynomial> coefficient = goal.coefficientOf(*pivot);
    int sign = coefficient && goal.isSmall() ? prover.signOf(*coefficient) : 0;
    if (loop == loopRanges.end() || !coefficient || sign == 0)
      return std::nullopt;
    goal = goal + *coefficient * ((sign > 0 ? loop->second.first : loop->second.last) - Polynomial::of(*pivot));
  }
  return goal;
}

std::optional<int64_t> RangeFacts::overshoot(Value value, Value period, int64_t laps, bool isUpward) {
  Polynomial distance = unwrappedFormOf(value) - formOf(period) * laps;
  std::optional<Polynomial> room = leastInLoops(isUpward ? -distance - 1 : distance);
  std::optional<int64_t> steps = room ? asShift(-*room) : std::nullopt;
  return steps ? std::optional(std::max<int64_t>(*steps, 0)) : std::nullopt;
}

std::optional<Polynomial> RangeFacts::worstCaseAtLaunch(const Polynomial &form) {
  std::optional<Polynomial> least = leastInLoops(form);
  if (!least)
    return std::nullopt;
  const Polynomial &goal = *least;

  // The plan evaluates it in 128 bits, and a condition that never holds would cost every launch the fast variant.
  Integer limit = Integer(INT64_MAX) * Integer(INT64_MAX);
  auto isSmall = [](const Polynomial::Term &term) {
    return Interval::ofSigned(64).contains({term.coefficient, term.coefficient});
  };
  if (!Interval{-limit, limit}.contains(prover.rangeOf(goal)) || !llvm::all_of(goal.getTerms(), isSmall) ||
      prover.proves(-goal - 1))
    return std::nullopt;
  return goal;
}

std::optional<SmallVector<Polynomial>> RangeFacts::launchConditions(Value condition) {
  arith::CmpIOp op = asComparisonOfNumbers(condition);
  if (!op || !Comparison(op, true).isUnsigned())
    return std::nullopt;

  Comparison comparison(op, true);
  Polynomial index = unwrappedFormOf(comparison.lhs);
  SmallVector<Polynomial> conditions;
  for (const Polynomial &goal : {index, formOf(comparison.rhs) - index - comparison.gap()}) {
    if (prover.proves(goal))
      continue;
    std::optional<Polynomial> worstCase = worstCaseAtLaunch(goal);
    if (!worstCase)
      return std::nullopt;
    conditions.push_back(*worstCase);
  }
  return conditions;
}

Value RangeFacts::buildLaunchCondition(OpBuilder &builder, Location loc, const Polynomial &condition) {
  Type wide = builder.getIntegerType(128);
  auto constant = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(builder, loc, IntegerAttr::get(wide, APInt(128, number, /*isSigned=*/true)));
  };
  Value sum = constant(0);
  for (const Polynomial::Term &term : condition.getTerms()) {
    Value product = constant(int64_t(term.coefficient));
    for (Symbol symbol : term.symbols)
      product = builder.createOrFold<arith::MulIOp>(
          loc, arith::ExtSIOp::create(builder, loc, wide, valueOfSymbol[symbol]), product);
    sum = builder.createOrFold<arith::AddIOp>(loc, product, sum);
  }
  return arith::CmpIOp::create(builder, loc, Predicate::sge, sum, constant(0));
}

} // namespace kernelc
