// The transpose of each linear op.

#include "kernelc/Dialect/Grad/IR/GradientBuilder.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

using namespace mlir;

namespace kernelc::grad {

static Type floatTypeOf(Value tangent) { return cast<TangentType>(tangent.getType()).getFloatType(); }

static Value zeroOf(ImplicitLocOpBuilder &builder, Type type) {
  return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
}

SmallVector<Value> GradientBuilder::primal(ValueRange values) const {
  return llvm::map_to_vector(values, [&](Value value) { return primal(value); });
}

Value GradientBuilder::gradientOrZero(Value tangent) {
  Value gradient = gradientOf(tangent);
  return gradient ? gradient : zeroOf(builder, floatTypeOf(tangent));
}

void GradientBuilder::add(Value tangent, Value gradient) {
  gradient = buildFloatCast(builder, builder.getLoc(), gradient, floatTypeOf(tangent));
  Value earlier = gradientOf(tangent);
  arith::FastMathFlags anyOrder = arith::FastMathFlags::contract | arith::FastMathFlags::reassoc;
  set(tangent, earlier ? arith::AddFOp::create(builder, earlier, gradient, anyOrder) : gradient);
}

void ZeroOp::transpose(GradientBuilder &) {}

void GivenOp::transpose(GradientBuilder &) {}

void SumOp::transpose(GradientBuilder &gradients) {
  if (Value gradient = gradients.gradientOf(getResult()))
    for (Value term : getOperands())
      gradients.add(term, gradient);
}

void ScaleOp::transpose(GradientBuilder &gradients) {
  if (Value gradient = gradients.gradientOf(getResult()))
    gradients.add(getTangent(), ProductOp::create(gradients.builder, gradient, gradients.primal(getSlope())));
}

void MaskOp::transpose(GradientBuilder &gradients) {
  if (Value gradient = gradients.gradientOf(getResult())) {
    Value zero = zeroOf(gradients.builder, gradient.getType());
    gradients.add(getTangent(),
                  arith::SelectOp::create(gradients.builder, gradients.primal(getCondition()), gradient, zero));
  }
}

void ConvertOp::transpose(GradientBuilder &gradients) {
  if (Value gradient = gradients.gradientOf(getResult()))
    gradients.add(getTangent(), gradient);
}

void ReadOp::transpose(GradientBuilder &gradients) {
  if (Value gradient = gradients.gradientOf(getResult())) {
    gradient = buildFloatCast(gradients.builder, getLoc(), gradient, getShadow().getType().getElementType());
    array::AccumulateOp::create(gradients.builder, gradient, gradients.primal(getShadow()),
                                gradients.primal(getIndices()));
  }
}

/// What the element held before had no effect on anything later, so its gradient is consumed.
void WriteOp::transpose(GradientBuilder &gradients) {
  ImplicitLocOpBuilder &builder = gradients.builder;
  Value shadow = gradients.primal(getShadow()), zero = zeroOf(builder, getShadow().getType().getElementType());
  SmallVector<Value> indices = gradients.primal(getIndices());
  if (getContested())
    return gradients.add(getTangent(),
                         array::AtomicOp::create(builder, array::AtomicKind::Exchange, zero, shadow, indices));
  Value gradient = array::LoadOp::create(builder, shadow, indices);
  array::StoreOp::create(builder, zero, shadow, indices);
  gradients.add(getTangent(), gradient);
}

void AddOp::transpose(GradientBuilder &gradients) {
  gradients.add(getTangent(), array::LoadOp::create(gradients.builder, gradients.primal(getShadow()),
                                                    gradients.primal(getIndices())));
}

void MultiplyOp::transpose(GradientBuilder &gradients) {
  tile::DerivativeProductOp::create(gradients.builder, gradients.primal(getSums()), gradients.primal(getSlopes()),
                                    gradients.primal(getShadow()), getSlopesOnLeft(), /*slopesTransposed=*/true);
}

void OpaqueOp::transpose(GradientBuilder &gradients) {
  for (auto [argument, result] : llvm::zip(getBody()->getArguments(), getResults()))
    gradients.primals.map(argument, gradients.gradientOrZero(result));
  for (Operation &op : getBody()->without_terminator())
    gradients.builder.clone(op, gradients.primals);
  for (auto [tangent, gradient] : llvm::zip(getTangents(), getBody()->getTerminator()->getOperands()))
    gradients.add(tangent, gradients.primal(gradient));
}

} // namespace kernelc::grad
