/// Polynomials with integer coefficients. Most are affine; products arise from strides and flattened indices.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace kernelc {

using Integer = llvm::DynamicAPInt;

/// An unknown. Later definitions have greater numbers.
using Symbol = unsigned;

class Polynomial {
public:
  struct Term {
    /// Ascending; empty in the constant term.
    llvm::SmallVector<Symbol, 2> symbols;
    Integer coefficient;

    bool operator==(const Term &other) const { return symbols == other.symbols && coefficient == other.coefficient; }
  };

  Polynomial() = default;
  Polynomial(const Integer &constant);
  Polynomial(int64_t constant) : Polynomial(Integer(constant)) {}
  static Polynomial of(Symbol symbol);

  friend Polynomial operator+(const Polynomial &lhs, const Polynomial &rhs);
  friend Polynomial operator*(const Polynomial &lhs, const Polynomial &rhs);
  friend Polynomial operator-(const Polynomial &operand) { return operand * -1; }
  friend Polynomial operator-(const Polynomial &lhs, const Polynomial &rhs) { return lhs + -rhs; }
  bool operator==(const Polynomial &other) const { return terms == other.terms; }
  /// An arbitrary order, for keys.
  bool operator<(const Polynomial &other) const;

  llvm::ArrayRef<Term> getTerms() const { return terms; }
  Integer constantTerm() const;
  std::optional<Integer> asConstant() const;
  std::optional<Symbol> latestSymbol() const;

  /// The `c` of `c * symbol + rest`, unless the symbol occurs in a higher power.
  std::optional<Polynomial> coefficientOf(Symbol symbol) const;

  /// Whether it is worth tracking. The limit keeps analyses linear in the size of a kernel.
  bool isSmall() const;

private:
  void normalize();

  /// Sorted by symbols, with no zero coefficient.
  llvm::SmallVector<Term, 2> terms;
};

} // namespace kernelc
