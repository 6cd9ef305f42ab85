/// Proves that polynomials over the integers are not negative, given others that are not.
///
/// A proof cancels the goal's latest symbol against a fact, and so on until constant ranges settle it. With the facts
/// `x >= 0`, `w - 1 - x >= 0` and `h - 1 - y >= 0`, where `w >= 0`, a flattened index is below `h * w`:
///
///     h*w - 1 - y*w - x     cancel x with the second fact
///     h*w - y*w - w         cancel y with the third, times w
///     0
///
/// The search has a fixed budget, so "not proved" does not mean false.
#pragma once

#include "kernelc/Analysis/Polynomial.h"

#include <vector>

namespace kernelc {

struct Interval {
  Integer min;
  Integer max;

  static Interval ofSigned(unsigned width);
  bool contains(const Interval &other) const { return min <= other.min && other.max <= max; }
};

class Prover {
public:
  /// One of the values that a symbol may have, with what is known when it does.
  struct Case {
    Polynomial value;
    llvm::SmallVector<Polynomial, 0> facts;
  };

  Symbol addSymbol(Interval range);
  void setCases(Symbol symbol, llvm::SmallVector<Case, 0> cases) { symbols[symbol].cases = std::move(cases); }

  /// Adds `fact >= 0`.
  void assume(const Polynomial &fact);
  size_t factCount() const { return facts.size(); }
  void forgetFactsFrom(size_t count);

  /// Whether `goal >= 0` follows.
  bool proves(const Polynomial &goal);
  /// 1 if it is proved not to be negative, -1 if not to be positive, or else 0.
  int signOf(const Polynomial &polynomial);
  /// By the symbols' own ranges alone.
  Interval rangeOf(const Polynomial &polynomial) const;

private:
  struct SymbolInfo {
    Interval range;
    /// The facts in which this is the latest symbol, and the others that mention it.
    llvm::SmallVector<unsigned, 2> bounds;
    llvm::SmallVector<unsigned, 2> mentions;
    llvm::SmallVector<Case, 0> cases;
  };
  struct Fact {
    Polynomial polynomial;
    bool inUse = false;
  };

  void startProof();
  bool search(const Polynomial &goal, unsigned depth);
  int searchSign(const Polynomial &polynomial, unsigned depth);
  bool searchFacts(const Polynomial &goal, Symbol pivot, const Polynomial &magnitude, int sign,
                   llvm::ArrayRef<unsigned> candidates, unsigned depth);
  bool searchCases(const Polynomial &goal, Symbol pivot, const Polynomial &coefficient, unsigned depth);
  void forEachList(const Polynomial &fact, llvm::function_ref<void(llvm::SmallVectorImpl<unsigned> &)> action);

  std::vector<SymbolInfo> symbols;
  std::vector<Fact> facts;
  int stepsAllowed = 0;
  int stepsLeft = 0;
  int64_t stepsTaken = 0;
};

} // namespace kernelc
