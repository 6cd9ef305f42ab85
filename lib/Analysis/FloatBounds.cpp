#include "kernelc/Analysis/FloatBounds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {
namespace {

/// Ordered from the least known to the most. Rounding is monotonic, so it keeps both bounds.
enum class Bound : uint8_t { None, NotNegative, PositiveNormal };

} // namespace

static Bound boundOf(Value value, int &stepsLeft) {
  if (APFloat constant(0.0f); matchPattern(value, m_ConstantFloat(&constant))) {
    if (constant.isNegative())
      return Bound::None;
    return constant.isNormal() ? Bound::PositiveNormal : Bound::NotNegative;
  }
  Operation *op = value.getDefiningOp();
  if (!op || --stepsLeft < 0)
    return Bound::None;

  auto operand = [&](unsigned number) { return boundOf(op->getOperand(number), stepsLeft); };
  auto sum = [](Bound a, Bound b) { return std::min(a, b) == Bound::None ? Bound::None : std::max(a, b); };
  auto product = [&] {
    bool isSquare = op->getOperand(0) == op->getOperand(1);
    return isSquare || (operand(0) != Bound::None && operand(1) != Bound::None) ? Bound::NotNegative : Bound::None;
  };
  if (isa<arith::AddFOp>(op))
    return sum(operand(0), operand(1));
  if (isa<arith::MulFOp>(op))
    return product();
  if (isa<math::FmaOp>(op))
    return sum(product(), operand(2));
  // The other operand is the result if this one is NaN, so only a constant counts.
  if (isa<arith::MaxNumFOp>(op) && matchPattern(op->getOperand(1), m_Constant()))
    return operand(1);
  return isa<math::AbsFOp, math::ExpOp>(op) ? Bound::NotNegative : Bound::None;
}

bool isPositiveNormal(Value value) {
  int stepsLeft = 64;
  return boundOf(value, stepsLeft) == Bound::PositiveNormal;
}

} // namespace kernelc
