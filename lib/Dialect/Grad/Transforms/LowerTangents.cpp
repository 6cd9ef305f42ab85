#include "Structure.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_LOWERTANGENTS
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

/// The op's tangents are floats already.
Value lower(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto as = [&](Value value, Type type) { return buildFloatCast(builder, op->getLoc(), value, type); };
  auto operand = [&](unsigned number) { return op->getOperand(number); };
  Type type = op->getNumResults() == 1 ? op->getResult(0).getType() : nullptr;
  auto zero = [&]() -> Value { return arith::ConstantOp::create(builder, builder.getZeroAttr(type)); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ZeroOp) { return zero(); })
      .Case(
          [&](SumOp) { return arith::AddFOp::create(builder, operand(0), operand(1), arith::FastMathFlags::contract); })
      .Case([&](ScaleOp) { return ProductOp::create(builder, operand(0), operand(1)); })
      .Case([&](MaskOp) { return arith::SelectOp::create(builder, operand(1), operand(0), zero()); })
      .Case<ConvertOp, GivenOp>([&](auto) { return as(operand(0), type); })
      .Case([&](ReadOp read) { return as(array::LoadOp::create(builder, read.getShadow(), read.getIndices()), type); })
      .Case([&](WriteOp write) {
        Value stored = as(operand(0), write.getShadow().getType().getElementType());
        array::StoreOp::create(builder, stored, write.getShadow(), write.getIndices());
        return nullptr;
      })
      .Case([&](AddOp add) {
        Value added = as(operand(0), add.getShadow().getType().getElementType());
        array::AccumulateOp::create(builder, added, add.getShadow(), add.getIndices());
        return nullptr;
      })
      .Case([&](MultiplyOp product) {
        tile::DerivativeProductOp::create(builder, product.getShadow(), product.getSlopes(), product.getSums(),
                                          product.getSlopesOnLeft());
        return nullptr;
      });
}

void turnIntoFloats(ValueRange values) {
  for (Value value : llvm::make_filter_range(values, isTangent))
    value.setType(cast<TangentType>(value.getType()).getFloatType());
}

struct LowerTangents : impl::LowerTangentsBase<LowerTangents> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(forwardMark))
      return;
    getOperation().walk([](Block *block) { turnIntoFloats(block->getArguments()); });
    getOperation().walk([](Operation *op) { turnIntoFloats(op->getResults()); });
    getOperation().walk([](LinearOpInterface op) {
      if (Value replacement = lower(op))
        op->getResult(0).replaceAllUsesWith(replacement);
      op.erase();
    });
  }
};

} // namespace
} // namespace kernelc::grad
