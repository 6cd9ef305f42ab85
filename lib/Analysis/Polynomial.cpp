#include "kernelc/Analysis/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace kernelc {

Polynomial::Polynomial(const Integer &constant) {
  if (constant != 0)
    terms.push_back({{}, constant});
}

Polynomial Polynomial::of(Symbol symbol) {
  Polynomial result;
  result.terms.push_back({{symbol}, Integer(1)});
  return result;
}

void Polynomial::normalize() {
  llvm::sort(terms, [](const Term &a, const Term &b) { return a.symbols < b.symbols; });
  llvm::SmallVector<Term, 2> merged;
  for (Term &term : terms) {
    if (!merged.empty() && merged.back().symbols == term.symbols)
      merged.back().coefficient += term.coefficient;
    else
      merged.push_back(std::move(term));
  }
  llvm::erase_if(merged, [](const Term &term) { return term.coefficient == 0; });
  terms = std::move(merged);
}

Polynomial operator+(const Polynomial &lhs, const Polynomial &rhs) {
  Polynomial sum = lhs;
  sum.terms.append(rhs.terms);
  sum.normalize();
  return sum;
}

Polynomial operator*(const Polynomial &lhs, const Polynomial &rhs) {
  Polynomial product;
  for (const Polynomial::Term &a : lhs.terms) {
    for (const Polynomial::Term &b : rhs.terms) {
      product.terms.push_back({a.symbols, a.coefficient * b.coefficient});
      product.terms.back().symbols.append(b.symbols);
      llvm::sort(product.terms.back().symbols);
    }
  }
  product.normalize();
  return product;
}

bool Polynomial::operator<(const Polynomial &other) const {
  return std::ranges::lexicographical_compare(terms, other.terms, [](const Term &a, const Term &b) {
    return a.symbols != b.symbols ? a.symbols < b.symbols : a.coefficient < b.coefficient;
  });
}

Integer Polynomial::constantTerm() const {
  return !terms.empty() && terms.front().symbols.empty() ? terms.front().coefficient : Integer(0);
}

std::optional<Integer> Polynomial::asConstant() const {
  if (latestSymbol())
    return std::nullopt;
  return constantTerm();
}

std::optional<Symbol> Polynomial::latestSymbol() const {
  std::optional<Symbol> latest;
  for (const Term &term : terms)
    if (!term.symbols.empty())
      latest = std::max(latest.value_or(0), term.symbols.back());
  return latest;
}

std::optional<Polynomial> Polynomial::coefficientOf(Symbol symbol) const {
  Polynomial coefficient;
  for (const Term &term : terms) {
    auto power = llvm::count(term.symbols, symbol);
    if (power > 1)
      return std::nullopt;
    if (power == 1) {
      coefficient.terms.push_back(term);
      llvm::erase(coefficient.terms.back().symbols, symbol);
    }
  }
  coefficient.normalize();
  return coefficient;
}

bool Polynomial::isSmall() const {
  static const Integer largestCoefficient = Integer(INT64_MIN) * -2;
  return terms.size() <= 16 && llvm::all_of(terms, [](const Term &term) {
           return term.symbols.size() <= 4 && abs(term.coefficient) <= largestCoefficient;
         });
}

} // namespace kernelc
