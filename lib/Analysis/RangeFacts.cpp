// The walk, and what each definition says of its value. RangeConditions.cpp has the queries about conditions.

#include "kernelc/Analysis/RangeFacts.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc {

static Interval rangeOfType(Type type) { return Interval::ofSigned(type.getIntOrFloatBitWidth()); }

/// What a value's own op says of it, whatever the operands.
static Interval intrinsicRange(Value value) {
  Interval range = rangeOfType(value.getType());
  Operation *op = value.getDefiningOp();
  unsigned width = value.getType().getIntOrFloatBitWidth();
  APInt count;
  if (isa_and_nonnull<array::ExtentOp>(op))
    return {Integer(0), range.max};
  if (isa_and_nonnull<arith::ExtUIOp>(op))
    return {Integer(0), Integer(llvm::maxIntN(op->getOperand(0).getType().getIntOrFloatBitWidth() + 1))};
  if (isa_and_nonnull<math::CtPopOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp>(op))
    return {Integer(0), Integer(width)};
  if (isa_and_nonnull<arith::ShRUIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&count)) &&
      !count.isZero() && count.ult(width))
    return {Integer(0), Integer(llvm::maxIntN(width - count.getSExtValue() + 1))};
  return range;
}

bool RangeFacts::isNumber(Value value) {
  auto type = dyn_cast<IntegerType>(value.getType());
  return type && type.getWidth() > 1 && type.getWidth() <= 64;
}

void RangeFacts::walk(array::KernelOp kernel, function_ref<void(Operation *)> visitor) {
  visit = visitor;
  walkBlock(*kernel.getBody(), [] {});
}

void RangeFacts::walkBlock(Block &block, function_ref<void()> enter) {
  size_t factsBefore = prover.factCount(), knownBefore = knownInOrder.size();
  enter();
  for (Value argument : block.getArguments())
    if (isNumber(argument))
      formOf(argument);

  for (Operation &op : block) {
    walkRegions(&op);
    for (Value result : op.getResults())
      if (isNumber(result))
        define(result);
    visit(&op);
    if (isa<array::CheckOp, array::AssumeOp>(op))
      assume(op.getOperand(0), true);
  }

  prover.forgetFactsFrom(factsBefore);
  while (knownInOrder.size() > knownBefore)
    known.erase(knownInOrder.pop_back_val());
}

void RangeFacts::walkRegions(Operation *op) {
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    walkBlock(region.front(), [&] {
      if (auto grid = dyn_cast<array::GridOp>(op))
        enterGrid(grid);
      bool isFirst = region.getRegionNumber() == 0;
      if (auto branch = dyn_cast<scf::IfOp>(op); branch && (isFirst || !op->hasAttr(machine::interiorMark)))
        assume(branch.getCondition(), isFirst);
      auto loop = dyn_cast<scf::ForOp>(op);
      if (loop &&
          (!loop.getUnsignedCmp() || (isAtLeast(loop.getLowerBound(), 0) && isAtLeast(loop.getUpperBound(), 0))))
        defineCounter(loop.getInductionVar(), formOf(loop.getLowerBound()), formOf(loop.getUpperBound()));
      if (auto each = dyn_cast<tile::EachOp>(op))
        for (auto [index, extent] : llvm::zip(region.getArguments(), each.getShape()))
          defineCounter(index, 0, extent);
      if (auto repeat = dyn_cast<scf::WhileOp>(op); repeat && &region == &repeat.getAfter()) {
        for (auto [argument, passed] : llvm::zip(region.getArguments(), repeat.getConditionOp().getArgs()))
          if (isNumber(argument))
            forms[argument] = formOf(passed);
        assume(repeat.getConditionOp().getCondition(), true);
      }
    });
  }
}

void RangeFacts::enterGrid(array::GridOp grid) {
  firstSymbolOfGrid = valueOfSymbol.size();
  // By now the launcher has compared these with real extents.
  for (auto shaped : grid->getBlock()->getOps<array::ShapedOp>())
    for (Value extent : shaped.getExtents())
      prover.assume(formOf(extent));
  for (auto preference : grid->getBlock()->getOps<array::PreferOp>())
    assume(preference.getCondition(), true);
  for (auto [index, lower, upper] : llvm::zip(grid.getBody()->getArguments(), grid.getLower(), grid.getUpper()))
    defineCounter(index, formOf(lower), formOf(upper));
}

void RangeFacts::defineCounter(Value counter, const Polynomial &first, const Polynomial &end) {
  LoopRange loop{first, end - 1};
  Interval range = rangeOfType(counter.getType());
  range = {std::max(range.min, prover.rangeOf(loop.first).min), std::min(range.max - 1, prover.rangeOf(loop.last).max)};
  // A loop that never runs still needs a well-formed range.
  range.max = std::max(range.min, range.max);
  Symbol symbol = defineAsSymbol(counter, range);
  prover.assume(Polynomial::of(symbol) - loop.first);
  prover.assume(loop.last - Polynomial::of(symbol));
  prover.assume(loop.last - loop.first);
  loopRanges[symbol] = std::move(loop);
}

Symbol RangeFacts::defineAsSymbol(Value value, Interval range) {
  Symbol symbol = prover.addSymbol(std::move(range));
  valueOfSymbol.push_back(value);
  forms[value] = Polynomial::of(symbol);
  return symbol;
}

Polynomial RangeFacts::formOf(Value value) {
  auto found = forms.find(value);
  return found != forms.end() ? found->second : Polynomial::of(defineAsSymbol(value, intrinsicRange(value)));
}

Polynomial RangeFacts::unwrappedFormOf(Value value) {
  auto found = unwrappedForms.find(value);
  return found != unwrappedForms.end() ? found->second : formOf(value);
}

bool RangeFacts::fits(const Polynomial &form, Type type) {
  Interval range = rangeOfType(type);
  return prover.proves(Polynomial(range.max) - form) && prover.proves(form - range.min);
}

bool RangeFacts::isAtLeast(Value value, int64_t bound) { return prover.proves(formOf(value) - bound); }

void RangeFacts::define(Value value) {
  if (!defineAsArithmetic(value) && !defineAsCast(value))
    describe(value);
}

static bool isWideningProduct(Value value) {
  auto isWidened = [&](Value factor) {
    auto cast = factor.getDefiningOp<arith::ExtSIOp>();
    return cast && 2 * cast.getIn().getType().getIntOrFloatBitWidth() <= value.getType().getIntOrFloatBitWidth();
  };
  auto product = value.getDefiningOp<arith::MulIOp>();
  return product && llvm::all_of(product.getOperands(), isWidened);
}

bool RangeFacts::defineAsArithmetic(Value value) {
  std::optional<Polynomial> form = evaluateArithmetic(value, [&](Value operand) { return formOf(operand); });
  if (form && (isWideningProduct(value) || fits(*form, value.getType()))) {
    forms[value] = *form;
    exactResults.insert(value);
    return true;
  }
  if (auto unwrapped = evaluateArithmetic(value, [&](Value operand) { return unwrappedFormOf(operand); }))
    unwrappedForms[value] = *unwrapped;
  return false;
}

bool RangeFacts::defineAsCast(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op) || !isNumber(op->getOperand(0)))
    return false;
  Polynomial source = formOf(op->getOperand(0));
  if ((isa<arith::ExtUIOp>(op) && !prover.proves(source)) ||
      (isa<arith::TruncIOp>(op) && !fits(source, value.getType())))
    return false;
  forms[value] = source;
  return true;
}

void RangeFacts::describe(Value value) {
  Polynomial result = formOf(value);
  TypeSwitch<Operation *>(value.getDefiningOp())
      .Case([&](arith::AndIOp op) {
        for (Value operand : op->getOperands()) {
          if (isAtLeast(operand, 0)) {
            prover.assume(result);
            prover.assume(formOf(operand) - result);
          }
        }
      })
      .Case([&](arith::MinSIOp) { describeExtreme(value, /*isMin=*/true, /*isUnsigned=*/false); })
      .Case([&](arith::MaxSIOp) { describeExtreme(value, /*isMin=*/false, /*isUnsigned=*/false); })
      .Case([&](arith::MinUIOp) { describeExtreme(value, /*isMin=*/true, /*isUnsigned=*/true); })
      .Case(
          [&](arith::SelectOp op) { describeChoice(value, op.getCondition(), op.getTrueValue(), op.getFalseValue()); })
      .Case([&](scf::IfOp op) {
        unsigned number = cast<OpResult>(value).getResultNumber();
        describeChoice(value, op.getCondition(), op.thenYield().getOperand(number), op.elseYield().getOperand(number));
      })
      .Case<array::DivOp, arith::DivSIOp, arith::DivUIOp>(
          [&](auto op) { describeQuotient(value, op.getLhs(), formOf(op.getRhs())); })
      .Case<arith::ShRSIOp, arith::ShRUIOp>([&](auto op) {
        std::optional<Integer> count = formOf(op.getRhs()).asConstant();
        if (count && *count >= 0 && *count < 63)
          describeQuotient(value, op.getLhs(), int64_t{1} << int64_t(*count));
      })
      .Case([&](array::RemOp op) { describeRemainder(value, op.getLhs(), op.getRhs(), op.getIsUnsigned()); })
      .Case([&](arith::RemSIOp op) { describeRemainder(value, op.getLhs(), op.getRhs(), /*isUnsigned=*/false); })
      .Case([&](arith::RemUIOp op) { describeRemainder(value, op.getLhs(), op.getRhs(), /*isUnsigned=*/true); });
}

void RangeFacts::describeExtreme(Value result, bool isMin, bool isUnsigned) {
  SmallVector<Prover::Case, 0> cases;
  for (Value operand : result.getDefiningOp()->getOperands()) {
    cases.push_back({formOf(operand), {}});
    if (isUnsigned && !isAtLeast(operand, 0))
      continue;
    prover.assume((formOf(operand) - formOf(result)) * (isMin ? 1 : -1));
    if (isUnsigned)
      prover.assume(formOf(result));
  }
  if (std::optional<Symbol> symbol = formOf(result).latestSymbol())
    prover.setCases(*symbol, std::move(cases));
}

void RangeFacts::describeChoice(Value result, Value condition, Value whenTrue, Value whenFalse) {
  if (std::optional<Symbol> symbol = formOf(result).latestSymbol())
    prover.setCases(*symbol,
                    {caseOf(whenTrue, factsOf(condition, true)), caseOf(whenFalse, factsOf(condition, false))});
}

/// Arithmetic that may wrap need not do so where it is chosen, as in `r < 0 ? r + n : r`.
Prover::Case RangeFacts::caseOf(Value value, const Facts &facts) {
  size_t factsBefore = prover.factCount();
  bool mayFit = unwrappedForms.contains(value);
  if (mayFit)
    for (const Polynomial &fact : facts)
      prover.assume(fact);
  Polynomial form = mayFit && fits(unwrappedFormOf(value), value.getType()) ? unwrappedFormOf(value) : formOf(value);
  prover.forgetFactsFrom(factsBefore);
  return {form, facts};
}

void RangeFacts::describeQuotient(Value result, Value dividend, const Polynomial &divisor) {
  if (!isAtLeast(dividend, 0) || !prover.proves(divisor - 1))
    return;
  Polynomial quotient = formOf(result), remainder = formOf(dividend) - quotient * divisor;
  prover.assume(quotient);
  prover.assume(divisor.asConstant() ? remainder : formOf(dividend) - quotient);
  if (divisor.asConstant())
    prover.assume(divisor - 1 - remainder);
}

void RangeFacts::describeRemainder(Value result, Value dividend, Value divisor, bool isUnsigned) {
  Polynomial remainder = formOf(result);
  bool positiveDivisor = isAtLeast(divisor, 1);
  if (isAtLeast(dividend, 0)) {
    prover.assume(remainder);
    prover.assume(formOf(dividend) - remainder);
  } else if (positiveDivisor) {
    prover.assume(isUnsigned ? remainder : remainder + formOf(divisor) - 1);
  }
  if (positiveDivisor)
    prover.assume(formOf(divisor) - 1 - remainder);
}

} // namespace kernelc
