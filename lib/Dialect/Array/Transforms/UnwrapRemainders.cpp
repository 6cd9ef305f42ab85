// A periodic stencil writes `(x + 1) % w`, `(x + w - 1) % w` or `mod(x - 1, w)`. Such a dividend leaves its lap by only
// a few steps, so a comparison can do the division's work, and the result is plainly in bounds.

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/RangeFacts.h"
#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_UNWRAPREMAINDERS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

/// The dividend, less one divisor if `isSecondLap`, is from `-before` up to the divisor plus `beyond`.
struct Wrap {
  RemOp op;
  bool isSecondLap;
  int64_t before;
  int64_t beyond;

  int64_t leastDivisor() const { return std::max({before, beyond, int64_t{1}}); }
  /// No dividend or sum of a remainder and a divisor then overflows.
  int64_t greatestDivisor() { return llvm::maxIntN(op.getType().getIntOrFloatBitWidth() - 1) - maxShift; }
};

std::optional<Wrap> asWrap(RemOp op, RangeFacts &facts) {
  if (op.getType().getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  for (bool isSecondLap : {false, true}) {
    std::optional<int64_t> before = facts.overshoot(op.getLhs(), op.getRhs(), isSecondLap, /*isUpward=*/false);
    std::optional<int64_t> beyond = facts.overshoot(op.getLhs(), op.getRhs(), isSecondLap + 1, /*isUpward=*/true);
    if (!before || !beyond || (*before > 0 && !isSecondLap && op.getIsUnsigned()))
      continue;
    Wrap wrap{op, isSecondLap, *before, *beyond};
    int64_t divisor = getConstantIntValue(op.getRhs()).value_or(wrap.leastDivisor());
    if (divisor >= wrap.leastDivisor() && divisor <= wrap.greatestDivisor())
      return wrap;
  }
  return std::nullopt;
}

/// The outer remainder of `(i % n + n) % n`.
std::optional<Wrap> asWrapAround(RemOp op, const Wrap &previous) {
  RemOp inner = previous.op;
  bool isAround = matchPattern(op.getLhs(), m_Op<arith::AddIOp>(matchers::m_Val(inner), matchers::m_Val(op.getRhs())));
  if (!isAround || inner.getRhs() != op.getRhs())
    return std::nullopt;
  return Wrap{op, /*isSecondLap=*/true, previous.isSecondLap ? 0 : previous.before, /*beyond=*/0};
}

void limitDivisor(GridOp grid, Wrap &wrap) {
  IndexBuilder builder(grid);
  auto compare = [&](Predicate order, int64_t limit) {
    return builder.compare(order, wrap.op.getRhs(), builder.constant(limit, wrap.op.getType()));
  };
  Value isLongEnough = compare(Predicate::sge, wrap.leastDivisor());
  PreferOp::create(builder, builder.both(isLongEnough, compare(Predicate::sle, wrap.greatestDivisor())));
}

void unwrap(Wrap &wrap) {
  IndexBuilder builder(wrap.op);
  Value divisor = wrap.op.getRhs(), zero = builder.constant(0, divisor.getType());
  Value index = wrap.isSecondLap ? builder.subtract(wrap.op.getLhs(), divisor) : wrap.op.getLhs(), result = index;
  auto unless = [&](Predicate order, Value limit, Value otherwise) {
    result = arith::SelectOp::create(builder, builder.compare(order, index, limit), result, otherwise);
  };
  if (wrap.beyond > 0)
    unless(Predicate::slt, divisor, builder.subtract(index, divisor));
  if (wrap.before > 0 && wrap.isSecondLap)
    unless(Predicate::sge, zero, wrap.op.getLhs());
  else if (wrap.before > 0)
    unless(Predicate::sgt, builder.subtract(zero, divisor), zero);
  wrap.op.replaceAllUsesWith(result);
  wrap.op.erase();
}

struct UnwrapRemainders : impl::UnwrapRemaindersBase<UnwrapRemainders> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    GridOp grid = kernel.getGrid();
    if (!kernel.getFast() || kernel->hasAttr(tile::programMark) || !contains<RemOp>(grid))
      return;
    RangeFacts facts;
    SmallVector<Wrap> wraps;
    facts.walk(kernel, [&](Operation *op) {
      auto remainder = dyn_cast<RemOp>(op);
      if (!remainder || !grid->isAncestor(op) || !areComputableOutside(remainder.getRhs(), grid))
        return;
      std::optional<Wrap> wrap = asWrap(remainder, facts);
      if (!wrap && !wraps.empty())
        wrap = asWrapAround(remainder, wraps.back());
      if (wrap)
        wraps.push_back(*wrap);
    });
    for (Wrap &wrap : wraps) {
      moveOutside(wrap.op.getRhs(), grid);
      limitDivisor(grid, wrap);
      unwrap(wrap);
    }
  }
};

} // namespace
} // namespace kernelc::array
