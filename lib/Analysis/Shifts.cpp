// Forms are exact only modulo the width. But nothing wraps between two grid points, or a little below a bound that is
// positive.

#include "kernelc/Analysis/Shifts.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;
using Predicate = arith::CmpIPredicate;

namespace kernelc {

/// Of the `and`s and `or`s in a condition.
constexpr unsigned maxDepth = 3;

std::optional<int64_t> asShift(const Polynomial &form) {
  std::optional<Integer> constant = form.asConstant();
  return constant && abs(*constant) <= maxShift ? std::optional(int64_t(*constant)) : std::nullopt;
}

static std::optional<int64_t> unlessNegative(std::optional<int64_t> number) {
  return number >= 0 ? number : std::nullopt;
}

Shifts::Shifts(array::GridOp grid, unsigned axis)
    : own(forms.formOf(grid.getBody()->getArgument(axis))), upper(forms.formOf(grid.getUpper()[axis])),
      lower(unlessNegative(asShift(forms.formOf(grid.getLower()[axis])))), type(grid.getUpper()[axis].getType()) {
  // In program order, so that a long chain of choices takes no deep recursion.
  grid.walk([&](Operation *op) {
    if (std::optional<Border> border = findBorder(op))
      borders[op] = *border;
  });
}

std::optional<int64_t> Shifts::shiftOf(Value index) {
  if (std::optional<Border> border = asBorder(index.getDefiningOp()))
    return border->shift;
  return index.getType() == type ? asShift(forms.formOf(index) - own) : std::nullopt;
}

std::optional<Shifts::Border> Shifts::asBorder(Operation *op) { return borders.lookup(op); }

std::optional<Shifts::Test> Shifts::asTest(arith::CmpIOp test) {
  if (!shiftOf(test.getLhs()) && !shiftOf(test.getRhs()))
    return std::nullopt;
  for (int64_t distance : llvm::seq_inclusive<int64_t>(0, maxShift))
    for (int64_t shift : {-distance, distance})
      if (std::optional<bool> outcome = decide(test, shift))
        return Test{shift, *outcome};
  return std::nullopt;
}

std::optional<Shifts::Access> Shifts::asShifted(array::AccessOpInterface access, const Uniformity &alongAxis) {
  Value view = access.getView();
  if (auto field = view.getDefiningOp<array::FieldOp>())
    view = field.getSource();
  auto shaped = view.getDefiningOp<array::ShapedOp>();
  auto moves = [&](Value index) { return !alongAxis.isUniform(index); };
  OperandRange indices = access.getIndices();
  size_t axis = llvm::find_if(indices, moves) - indices.begin();
  if (!shaped || llvm::count_if(indices, moves) != 1 || axis >= shaped.getExtents().size())
    return std::nullopt;
  std::optional<int64_t> shift = shiftOf(indices[axis]), slack = slackIn(shaped.getExtents()[axis]);
  return shift && slack ? std::optional(Access{*shift, *slack}) : std::nullopt;
}

std::optional<int64_t> Shifts::slackIn(Value extent) {
  return lower && extent.getType() == type ? unlessNegative(asShift(forms.formOf(extent) - upper)) : std::nullopt;
}

std::optional<Shifts::Border> Shifts::findBorder(Operation *op) {
  if (!isa<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op))
    return std::nullopt;
  unsigned first = op->getNumOperands() - 2;
  for (unsigned side : {0, 1}) {
    Value candidate = op->getOperand(first + side), other = op->getOperand(first + 1 - side);
    std::optional<int64_t> shift = shiftOf(candidate);
    if (!shift)
      continue;
    Predicate order = isa<arith::MinSIOp>(op) ? Predicate::sle : Predicate::sge;
    if (isa<arith::SelectOp>(op) ? decide(op->getOperand(0), *shift) == (side == 0)
                                 : decide(order, candidate, other, *shift) == true)
      return Border{*shift, first + side};
  }
  return std::nullopt;
}

std::optional<bool> Shifts::decide(Value condition, int64_t shift, unsigned depth) {
  if (auto test = condition.getDefiningOp<arith::CmpIOp>())
    return decide(test.getPredicate(), test.getLhs(), test.getRhs(), shift);
  Operation *op = condition.getDefiningOp();
  if (!isa_and_nonnull<arith::AndIOp, arith::OrIOp>(op) || depth == maxDepth)
    return std::nullopt;
  std::optional<bool> first = decide(op->getOperand(0), shift, depth + 1);
  std::optional<bool> second = decide(op->getOperand(1), shift, depth + 1);
  bool decisive = isa<arith::OrIOp>(op);
  return first == decisive || second == decisive ? decisive : first == second ? first : std::nullopt;
}

std::optional<bool> Shifts::decide(Predicate predicate, Value lhs, Value rhs, int64_t shift) {
  bool isSwapped = !shiftOf(lhs);
  std::optional<Order> order = isSwapped ? orderOf(rhs, lhs, shift) : orderOf(lhs, rhs, shift);
  if (!order || llvm::is_contained({Predicate::ult, Predicate::ule, Predicate::ugt, Predicate::uge}, predicate))
    return std::nullopt;
  auto holdsAt = [&](int64_t difference) {
    return arith::applyCmpPredicate(predicate, APInt(64, difference, /*isSigned=*/true), APInt(64, 0));
  };
  bool outcome = holdsAt(isSwapped ? -order->sign : order->sign);
  return !order->mayBeEqual || holdsAt(0) == outcome ? std::optional(outcome) : std::nullopt;
}

std::optional<Shifts::Order> Shifts::orderOf(Value index, Value limit, int64_t shift) {
  std::optional<int64_t> step = shiftOf(index);
  int64_t back = std::min<int64_t>(shift, 0), ahead = std::max<int64_t>(shift, 0);
  if (!lower || !step || *step < back || *step > ahead)
    return std::nullopt;
  // The index lies between these, the second of which counts down from the upper bound.
  int64_t least = *lower + *step - back, margin = 1 + ahead - *step;

  Polynomial form = forms.formOf(limit);
  if (std::optional<int64_t> below = unlessNegative(asShift(upper - form)); below && *below <= margin)
    return Order{-1, *below == margin};
  if (std::optional<int64_t> constant = asShift(form); constant && *constant <= least)
    return Order{1, *constant == least};
  return form == -upper ? std::optional(Order{1, false}) : std::nullopt;
}

void markShift(Operation *op, Shifts::Border border) {
  op->setAttr(machine::shiftMark, Builder(op).getI64IntegerAttr(border.shift));
  op->setAttr(machine::passedOperandMark, Builder(op).getI32IntegerAttr(int32_t(border.operand)));
}

void markShift(Operation *op, Shifts::Test test) {
  op->setAttr(machine::shiftMark, Builder(op).getI64IntegerAttr(test.shift));
  op->setAttr(machine::outcomeMark, Builder(op).getBoolAttr(test.outcome));
}

} // namespace kernelc
