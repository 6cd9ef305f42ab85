// A grid of `h * w` points whose index `p` is only taken apart again, as by `p / w` and `p % w`, is one of several
// axes. Written so, its accesses are contiguous and plainly in bounds, and its tile programs have neighbours.

#include "kernelc/Analysis/Locations.h"
#include "kernelc/Analysis/RangeFacts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Support/Limits.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_UNFOLDGRID
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// A product of values. Unlike a `Polynomial`, it keeps a sum as one factor.
struct Monomial {
  Integer constant{1};
  SmallVector<Value, 4> factors;

  /// Repeated squares would double the factors each time.
  static Monomial of(Value value, int64_t depth = limits::gridAxes) {
    if (std::optional<int64_t> number = getConstantIntValue(value))
      return {Integer(*number), {}};
    auto product = value.getDefiningOp<arith::MulIOp>();
    return product && depth > 0 ? of(product.getLhs(), depth - 1) * of(product.getRhs(), depth - 1)
                                : Monomial{Integer(1), {value}};
  }

  Monomial operator*(Monomial other) const {
    other.constant *= constant;
    other.factors.append(factors);
    return other;
  }

  std::optional<Monomial> over(const Monomial &divisor) const {
    if (divisor.constant <= 0 || constant % divisor.constant != 0)
      return std::nullopt;
    Monomial rest{constant / divisor.constant, factors};
    for (Value factor : divisor.factors) {
      Value *found = llvm::find(rest.factors, factor);
      if (found == rest.factors.end())
        return std::nullopt;
      rest.factors.erase(found);
    }
    return rest;
  }

  bool operator==(const Monomial &other) const { return over(other) && other.over(*this); }
};

/// The value `p % high / low`.
struct Digits {
  Monomial low, high;
};

class Unfolder {
public:
  explicit Unfolder(GridOp grid) : grid(grid), index(grid.getBody()->getArgument(0)) {
    found[index] = {{}, Monomial::of(grid.getUpper().front())};
    grid.walk([&](Operation *op) {
      if (std::optional<Digits> digits = digitsOf(op))
        found[op->getResult(0)] = *digits;
    });
    for (const Digits &digits : found.values())
      for (const Monomial &place : {digits.low, digits.high})
        if (!llvm::is_contained(places, place))
          places.push_back(place);
    llvm::stable_sort(places, [](const Monomial &a, const Monomial &b) {
      return std::pair(a.factors.size(), a.constant) > std::pair(b.factors.size(), b.constant);
    });
  }

  bool canUnfold() {
    auto takesApart = [&](Operation *user) { return user->getNumResults() == 1 && found.contains(user->getResult(0)); };
    return places.size() > 2 && std::ssize(places) <= limits::gridAxes + 1 && places.front().constant <= INT32_MAX &&
           llvm::all_of(index.getUsers(), takesApart) &&
           llvm::all_of(llvm::seq(places.size() - 1), [&](size_t axis) { return places[axis].over(places[axis + 1]); });
  }

  void unfold() {
    IndexBuilder builder(grid);
    Type type = index.getType();
    SmallVector<Value> counts, indices;
    for (size_t axis = 0; axis + 1 < places.size(); ++axis) {
      Monomial count = *places[axis].over(places[axis + 1]);
      counts.push_back(builder.constant(int64_t(count.constant), type));
      // It may wrap where another axis is empty.
      for (Value factor : count.factors)
        counts.back() = builder.createOrFold<arith::MulIOp>(factor, counts.back());
      indices.push_back(grid.getBody()->addArgument(type, builder.getLoc()));
    }
    SmallVector<Value> bounds(counts.size(), builder.constant(0, type));
    bounds.append(counts);
    grid->setOperands(bounds);

    builder.setInsertionPointToStart(grid.getBody());
    for (auto &[value, digits] : llvm::reverse(llvm::drop_begin(found))) {
      Value whole = builder.constant(0, type);
      for (size_t axis = llvm::find(places, digits.high) - places.begin(); places[axis] != digits.low; ++axis)
        whole = builder.add(builder.multiply(counts[axis], whole), indices[axis]);
      value.replaceAllUsesWith(builder.named(whole, userName(value.getLoc())));
      value.getDefiningOp()->erase();
    }
    grid.getBody()->eraseArgument(0);
  }

private:
  std::optional<Digits> digitsOf(Operation *op) {
    auto *whole = isa<DivOp, RemOp, arith::SubIOp>(op) ? found.find(op->getOperand(0)) : found.end();
    if (whole == found.end())
      return std::nullopt;
    auto [low, high] = whole->second;
    Monomial other = Monomial::of(op->getOperand(1));
    if (isa<arith::SubIOp>(op))
      return withoutLeading(whole->second, other);
    Monomial place = low * other;
    if (!high.over(place))
      return std::nullopt;
    return isa<DivOp>(op) ? Digits{place, high} : Digits{low, place};
  }

  /// As in `p - y * w`.
  std::optional<Digits> withoutLeading(const Digits &whole, const Monomial &subtrahend) {
    for (Value factor : subtrahend.factors) {
      auto *leading = found.find(factor);
      if (leading != found.end() && leading->second.high == whole.high &&
          leading->second.low * Monomial{Integer(1), {factor}} == whole.low * subtrahend)
        return Digits{whole.low, leading->second.low};
    }
    return std::nullopt;
  }

  GridOp grid;
  Value index;
  llvm::MapVector<Value, Digits> found;
  /// From the number of points down to 1. An axis lies between each two.
  SmallVector<Monomial> places;
};

/// No factor is negative, and no product wraps.
bool isExactProduct(Value value, RangeFacts &facts) {
  auto product = value.getDefiningOp<arith::MulIOp>();
  if (!product)
    return facts.isAtLeast(value, 0);
  return facts.isExact(value) && isExactProduct(product.getLhs(), facts) && isExactProduct(product.getRhs(), facts);
}

struct UnfoldGrid : impl::UnfoldGridBase<UnfoldGrid> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    GridOp grid = kernel.getGrid();
    // Native code may count on how points fall into blocks.
    if (grid.getLower().size() != 1 || !isZeroInteger(grid.getLower().front()) ||
        !grid.getLower().front().getType().isInteger(32) || kernel.getBlock() || contains<NativeCallOp>(grid))
      return;
    Unfolder unfolder(grid);
    if (!unfolder.canUnfold())
      return;
    RangeFacts facts;
    bool isExact = false;
    facts.walk(kernel, [&](Operation *op) { isExact |= op == grid && isExactProduct(grid.getUpper().front(), facts); });
    if (!isExact)
      return;
    unfolder.unfold();
    kernel.setAxisOrder(SmallVector<int32_t>(grid.getLower().size(), 0));
  }
};

} // namespace
} // namespace kernelc::array
