#include "kernelc/Analysis/Alignment.h"

#include "kernelc/Analysis/Invariance.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {

constexpr unsigned maxTrailingZeros = 16;

static unsigned trailingZeros(Value value, unsigned depth) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return std::min(constant.countr_zero(), maxTrailingZeros);
  if (depth == 0)
    return 0;
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::min(trailingZeros(loop.getLowerBound(), depth - 1), trailingZeros(loop.getStep(), depth - 1));

  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp>(op))
    return 0;
  unsigned lhs = trailingZeros(op->getOperand(0), depth - 1), rhs = trailingZeros(op->getOperand(1), depth - 1);
  if (isa<arith::MulIOp>(op))
    return std::min(lhs + rhs, maxTrailingZeros);
  return isa<arith::AndIOp>(op) ? std::max(lhs, rhs) : std::min(lhs, rhs);
}

int64_t knownFactor(Value value) { return int64_t{1} << trailingZeros(value, /*depth=*/6); }

std::optional<SmallVector<Value>> conditionsForFactor(const AffineForms &forms, const Polynomial &form, int64_t factor,
                                                      Operation *scope) {
  SmallVector<Value> conditions;
  auto isMultiple = [&](const Polynomial::Term &term) {
    Integer known = term.coefficient;
    for (Symbol symbol : term.symbols)
      known *= llvm::is_contained(conditions, forms.valueOf(symbol)) ? factor : knownFactor(forms.valueOf(symbol));
    return known % factor == 0;
  };
  auto isOutside = [&](Symbol symbol) { return isDefinedOutside(forms.valueOf(symbol), scope); };

  // A stride is fixed, and multiplies something that is not. It may also stand alone, for a row at a fixed distance.
  SmallVector<Symbol> strides;
  for (const Polynomial::Term &term : form.getTerms()) {
    const Symbol *multiplier = llvm::find_if(term.symbols, isOutside);
    if (multiplier != term.symbols.end() && !llvm::all_of(term.symbols, isOutside))
      strides.push_back(*multiplier);
  }
  for (const Polynomial::Term &term : form.getTerms()) {
    const Symbol *stride =
        llvm::find_if(term.symbols, [&](Symbol symbol) { return llvm::is_contained(strides, symbol); });
    if (!isMultiple(term) && stride != term.symbols.end())
      conditions.push_back(forms.valueOf(*stride));
  }
  if (!llvm::all_of(form.getTerms(), isMultiple))
    return std::nullopt;
  return conditions;
}

} // namespace kernelc
