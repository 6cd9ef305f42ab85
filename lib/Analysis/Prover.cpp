#include "kernelc/Analysis/Prover.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Support/MathExtras.h"

namespace kernelc {

constexpr int stepsPerProof = 100;
/// Once a prover has taken this many steps in all, its proofs get only a few each, so that a huge kernel stays quick.
constexpr int64_t patience = 200'000;
constexpr int stepsPerHurriedProof = 4;
constexpr unsigned maxDepth = 10;
constexpr size_t maxCandidates = 12;

Interval Interval::ofSigned(unsigned width) { return {Integer(llvm::minIntN(width)), Integer(llvm::maxIntN(width))}; }

Symbol Prover::addSymbol(Interval range) {
  symbols.push_back({std::move(range), {}, {}, {}});
  return symbols.size() - 1;
}

void Prover::forEachList(const Polynomial &fact, llvm::function_ref<void(llvm::SmallVectorImpl<unsigned> &)> action) {
  llvm::SmallSet<Symbol, 8> seen;
  for (const Polynomial::Term &term : fact.getTerms())
    for (Symbol symbol : term.symbols)
      if (seen.insert(symbol).second)
        action(symbol == fact.latestSymbol() ? symbols[symbol].bounds : symbols[symbol].mentions);
}

void Prover::assume(const Polynomial &fact) {
  if (rangeOf(fact).min >= 0)
    return;
  forEachList(fact, [&](auto &list) { list.push_back(facts.size()); });
  facts.push_back({fact});
}

void Prover::forgetFactsFrom(size_t count) {
  for (; facts.size() > count; facts.pop_back())
    forEachList(facts.back().polynomial, [](auto &list) { list.pop_back(); });
}

Interval Prover::rangeOf(const Polynomial &polynomial) const {
  Interval sum{Integer(0), Integer(0)};
  for (const Polynomial::Term &term : polynomial.getTerms()) {
    Interval product{term.coefficient, term.coefficient};
    for (Symbol symbol : term.symbols) {
      const Interval &factor = symbols[symbol].range;
      auto [min, max] = std::minmax(
          {product.min * factor.min, product.min * factor.max, product.max * factor.min, product.max * factor.max});
      product = {min, max};
    }
    sum = {sum.min + product.min, sum.max + product.max};
  }
  return sum;
}

void Prover::startProof() {
  stepsTaken += stepsAllowed - std::max(stepsLeft, 0);
  stepsLeft = stepsAllowed = stepsTaken < patience ? stepsPerProof : stepsPerHurriedProof;
}

bool Prover::proves(const Polynomial &goal) {
  startProof();
  return search(goal, 0);
}

int Prover::signOf(const Polynomial &polynomial) {
  startProof();
  return searchSign(polynomial, 0);
}

int Prover::searchSign(const Polynomial &polynomial, unsigned depth) {
  if (search(polynomial, depth))
    return 1;
  return search(-polynomial, depth) ? -1 : 0;
}

bool Prover::search(const Polynomial &goal, unsigned depth) {
  Interval range = rangeOf(goal);
  if (range.min >= 0)
    return true;
  std::optional<Symbol> latest = goal.latestSymbol();
  if (range.max < 0 || !latest || depth == maxDepth || --stepsLeft < 0 || !goal.isSmall())
    return false;

  Symbol pivot = *latest;
  std::optional<Polynomial> coefficient = goal.coefficientOf(pivot);
  if (!coefficient)
    return false;
  int sign = searchSign(*coefficient, depth + 1);
  if (sign == 0)
    return searchCases(goal, pivot, *coefficient, depth);

  Polynomial magnitude = *coefficient * sign;
  const SymbolInfo &info = symbols[pivot];
  Polynomial atLimit =
      goal + *coefficient * (Polynomial(sign > 0 ? info.range.min : info.range.max) - Polynomial::of(pivot));
  return searchFacts(goal, pivot, magnitude, sign, info.bounds, depth) || search(atLimit, depth + 1) ||
         searchCases(goal, pivot, *coefficient, depth) ||
         searchFacts(goal, pivot, magnitude, sign, info.mentions, depth);
}

bool Prover::searchFacts(const Polynomial &goal, Symbol pivot, const Polynomial &magnitude, int sign,
                         llvm::ArrayRef<unsigned> candidates, unsigned depth) {
  llvm::SmallVector<std::pair<unsigned, Polynomial>, 0> remainders;
  auto consider = [&](unsigned number) {
    std::optional<Polynomial> coefficient = facts[number].polynomial.coefficientOf(pivot);
    std::optional<Integer> scale = coefficient ? (*coefficient * sign).asConstant() : std::nullopt;
    if (facts[number].inUse)
      return;
    // Among integers, `goal >= 0` is the same as `scale * goal + scale - 1 >= 0`, which is easier to prove.
    if (scale && *scale > 0)
      remainders.emplace_back(number, (goal + 1) * *scale - 1 - magnitude * facts[number].polynomial);
    else if (coefficient && *coefficient * sign == magnitude)
      remainders.emplace_back(number, goal - facts[number].polynomial);
  };
  // The newest facts are the most specific, and the oldest come from the symbol's definition.
  size_t oldest = candidates.size() > maxCandidates ? 2 : 0;
  llvm::for_each(llvm::reverse(candidates.take_back(maxCandidates)), consider);
  llvm::for_each(candidates.take_front(oldest), consider);

  if (llvm::any_of(remainders, [&](const auto &remainder) { return rangeOf(remainder.second).min >= 0; }))
    return true;
  return llvm::any_of(remainders, [&](const auto &remainder) {
    facts[remainder.first].inUse = true;
    bool proved = search(remainder.second, depth + 1);
    facts[remainder.first].inUse = false;
    return proved;
  });
}

bool Prover::searchCases(const Polynomial &goal, Symbol pivot, const Polynomial &coefficient, unsigned depth) {
  return !symbols[pivot].cases.empty() && llvm::all_of(symbols[pivot].cases, [&](const Case &choice) {
    size_t before = factCount();
    for (const Polynomial &fact : choice.facts)
      assume(fact);
    bool proved = search(goal + coefficient * (choice.value - Polynomial::of(pivot)), depth + 1);
    forgetFactsFrom(before);
    return proved;
  });
}

} // namespace kernelc
