#include "kernelc/Analysis/AffineForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {

constexpr size_t maxTermsOfIndex = 6;

static std::optional<Polynomial> evaluate(Operation *op, function_ref<Polynomial(Value)> formOf) {
  APInt constant;
  if (matchPattern(op, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  if (isa<arith::ShLIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&constant)) && constant.ult(63))
    return formOf(op->getOperand(0)) * (int64_t{1} << constant.getZExtValue());
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;

  Polynomial lhs = formOf(op->getOperand(0));
  Polynomial rhs = formOf(op->getOperand(1));
  if (isa<arith::MulIOp>(op))
    return lhs * rhs;
  return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
}

std::optional<Polynomial> evaluateArithmetic(Value value, function_ref<Polynomial(Value)> formOf) {
  std::optional<Polynomial> form = value.getDefiningOp() ? evaluate(value.getDefiningOp(), formOf) : std::nullopt;
  return form && form->isSmall() ? form : std::nullopt;
}

Polynomial AffineForms::formOf(Value value) {
  if (auto found = forms.find(value); found != forms.end())
    return found->second;
  // A long index is not multiplied out, which would leave its offset no room for the other axes.
  auto product = value.getDefiningOp<arith::MulIOp>();
  bool hasStride = product && !matchPattern(product.getRhs(), m_Constant());
  std::optional<Polynomial> form = evaluateArithmetic(value, [&](Value operand) {
    Polynomial whole = formOf(operand);
    return hasStride && whole.getTerms().size() > maxTermsOfIndex ? Polynomial::of(symbolOf(operand)) : whole;
  });
  Polynomial result = form ? *form : formOfSymbol(value);
  return forms[value] = result;
}

/// Neighbouring points clamp the same index, each in its own words.
Polynomial AffineForms::formOfSymbol(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op))
    return Polynomial::of(symbolOf(value));
  Extreme extreme{op->getName().getAsOpaquePointer(), value.getType().getAsOpaquePointer(), formOf(op->getOperand(0)),
                  formOf(op->getOperand(1))};
  return Polynomial::of(extremes.try_emplace(extreme, symbolOf(value)).first->second);
}

Symbol AffineForms::symbolOf(Value value) {
  auto [entry, isNew] = symbols.try_emplace(value, values.size());
  if (isNew)
    values.push_back(value);
  return entry->second;
}

} // namespace kernelc
