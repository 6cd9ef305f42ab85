#include "kernelc/Analysis/FloatBounds.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_EXPANDARITHMETIC
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

void replace(Operation *op, ValueRange values) {
  values.front().setLoc(op->getLoc());
  op->replaceAllUsesWith(values);
  op->erase();
}

/// Where an i64 has more bits than an f64, those that would be rounded off become one sticky bit above them. The
/// conversion is then exact, and only the one to the half type rounds.
Value withStickyBit(IndexBuilder &builder, Value number, bool isSigned) {
  constexpr int64_t lowBits = (1 << 11) - 1;
  auto constant = [&](int64_t value) { return builder.constant(value, number.getType()); };
  Value carried = arith::AddIOp::create(builder, builder.both(number, constant(lowBits)), constant(lowBits));
  Value sticky = builder.roundDown(builder.either(number, carried), lowBits + 1);
  Value magnitude = isSigned ? math::AbsIOp::create(builder, number) : number;
  return arith::SelectOp::create(
      builder, builder.compare(arith::CmpIPredicate::ult, magnitude, constant(int64_t{1} << 53)), number, sticky);
}

/// One operation in f32, rounded once more, gives what the same operation in a half type would.
void widenHalves(Operation *op) {
  IndexBuilder builder(op);
  if (!isa<arith::ExtFOp>(op) || !op->getResult(0).getType().isF32())
    for (OpOperand &operand : op->getOpOperands())
      if (isHalf(operand.get().getType()))
        operand.set(arith::ExtFOp::create(builder, builder.getF32Type(), operand.get()));

  Value result = op->getResult(0);
  Type half = result.getType();
  if (!isHalf(half) || isa<arith::TruncFOp>(op))
    return;
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && op->getOperand(0).getType().isInteger(64))
    op->setOperand(0, withStickyBit(builder, op->getOperand(0), isa<arith::SIToFPOp>(op)));
  result.setType(isa<arith::SIToFPOp, arith::UIToFPOp>(op) ? builder.getF64Type() : builder.getF32Type());
  builder.setInsertionPointAfter(op);
  auto rounded = arith::TruncFOp::create(builder, op->getLoc(), half, result);
  op->setLoc(builder.getLoc());
  result.replaceAllUsesExcept(rounded, rounded);
}

Value numberOf(IndexBuilder &builder, Value boolean, Type type, bool isSigned) {
  auto constant = [&](int number) -> Value {
    return isa<FloatType>(type) ? arith::ConstantOp::create(builder, builder.getFloatAttr(type, number))
                                : builder.constant(number, type);
  };
  Value whenTrue = constant(isSigned ? -1 : 1);
  return arith::SelectOp::create(builder, boolean, whenTrue, constant(0));
}

/// Leaves booleans only logic and selects, which is all that a SIMD mask has.
bool expandBooleans(Operation *op) {
  IndexBuilder builder(op);
  Type type = op->getResult(0).getType();
  if (isa<arith::TruncIOp>(op) && type.isInteger(1)) {
    Value one = builder.constant(1, op->getOperand(0).getType());
    replace(op, builder.compare(arith::CmpIPredicate::eq, builder.both(op->getOperand(0), one), one));
    return true;
  }
  if (op->getNumOperands() == 0 || !op->getOperand(0).getType().isInteger(1))
    return false;
  if (isa<arith::ExtUIOp, arith::ExtSIOp, arith::UIToFPOp, arith::SIToFPOp>(op)) {
    replace(op, numberOf(builder, op->getOperand(0), type, isa<arith::ExtSIOp, arith::SIToFPOp>(op)));
    return true;
  }
  if (isa<arith::CmpIOp>(op))
    for (OpOperand &operand : op->getOpOperands())
      operand.set(numberOf(builder, operand.get(), builder.getI32Type(), /*isSigned=*/true));
  return false;
}

/// Canonicalisation makes these from the very code that they are turned back into.
void expandWideProduct(Operation *op) {
  IndexBuilder builder(op);
  Type type = op->getResult(0).getType();
  Type wide = builder.getIntegerType(2 * type.getIntOrFloatBitWidth());
  auto extend = [&](Value value) {
    return isa<arith::MulSIExtendedOp>(op) ? builder.cast(value, wide)
                                           : builder.createOrFold<arith::ExtUIOp>(wide, value);
  };
  Value lhs = extend(op->getOperand(0));
  Value product = arith::MulIOp::create(builder, lhs, extend(op->getOperand(1)));
  Value high = arith::ShRUIOp::create(builder, product, builder.constant(type.getIntOrFloatBitWidth(), wide));
  replace(op, {arith::TruncIOp::create(builder, type, product), arith::TruncIOp::create(builder, type, high)});
}

struct ExpandArithmetic : impl::ExpandArithmeticBase<ExpandArithmetic> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> arithmetic;
    getOperation().walk([&](Operation *op) {
      if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) || isa<array::ToIntegerOp>(op))
        arithmetic.push_back(op);
    });
    for (Operation *op : arithmetic) {
      if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op)) {
        expandWideProduct(op);
      } else if (!isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op) && !expandBooleans(op)) {
        if (!gpu || !isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
          widenHalves(op);
        if (isa<math::RsqrtOp>(op) && op->getResult(0).getType().isF32() && isPositiveNormal(op->getOperand(0)))
          op->setAttr(normalOperandMark, UnitAttr::get(&getContext()));
      }
    }
  }
};

} // namespace
} // namespace kernelc::machine
