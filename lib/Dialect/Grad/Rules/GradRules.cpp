#include "Rule.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"

using namespace mlir;

namespace kernelc::grad {

static Value chooseExtreme(ExtremeOp op, TangentBuilder &d) {
  // If the result is not the first operand, that one lost or was NaN.
  Value isFirst = Real(d.builder, op.getLhs()).is(arith::CmpFPredicate::OEQ, Real(d.builder, op.getResult()));
  return d.choose(isFirst, d.of(op.getLhs()), d.of(op.getRhs()));
}

static Value tangentOfProduct(ProductOp op, TangentBuilder &d) {
  Real gradient(d.builder, op.getGradient());
  Value bySlope = d.scale(d.of(op.getSlope()), gradient);
  // A zero gradient also cancels an infinite tangent of the slope. Only the last derivative may say so with a choice.
  if (bySlope && !op->getParentOfType<GradientOp>())
    bySlope = d.choose(gradient.is(arith::CmpFPredicate::UNE, gradient.constant(0)), bySlope, nullptr);
  return d.sum(d.scale(d.of(op.getGradient()), op.getSlope()), bySlope);
}

static void linearizeCustom(CustomOp op, TangentBuilder &d) {
  auto tangents = llvm::map_to_vector(op.getInputs(), [&](Value input) { return d.orZero(input); });
  auto floatResults = llvm::filter_to_vector(ValueRange(op.getResults()),
                                             [](Value result) { return isa<FloatType>(result.getType()); });
  auto types =
      llvm::map_to_vector(floatResults, [](Value result) -> Type { return TangentBuilder::typeFor(result.getType()); });
  auto opaque = OpaqueOp::create(d.builder, types, tangents);

  OpBuilder::InsertionGuard guard(d.builder);
  Block *body = d.builder.createBlock(&opaque.getRegion());
  SmallVector<Value> arguments(op.getInputs());
  for (auto [result, tangent] : llvm::zip(floatResults, opaque.getResults())) {
    Value seed = body->addArgument(derivativeType(result.getType()), op.getLoc());
    arguments.push_back(buildFloatCast(d.builder, op.getLoc(), seed, result.getType()));
    d.set(result, tangent);
  }
  YieldOp::create(d.builder, cloneBlock(d.builder, op.getAdjoint().front(), arguments));
}

void registerGradRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, GradDialect *) {
    addLocallyConstant<DetachOp>(context);
    addTangent<InputOp>(context, [](InputOp op, TangentBuilder &d) -> Value {
      return ReadOp::create(d.builder, TangentBuilder::typeFor(op.getType()), op.getShadow(), ValueRange());
    });
    addTangent<DualOp>(context, [](DualOp op, TangentBuilder &d) -> Value {
      return GivenOp::create(d.builder, TangentBuilder::typeFor(op.getType()), Real(d.builder, op.getTangent()));
    });
    addTangent<ResidualOp>(context, [](ResidualOp op, TangentBuilder &d) { return d.of(op.getValue()); });
    addTangent<ExtremeOp>(context, [](ExtremeOp op, TangentBuilder &d) { return chooseExtreme(op, d); });
    addTangent<ProductOp>(context, [](ProductOp op, TangentBuilder &d) { return tangentOfProduct(op, d); });
    addRule<CustomOp>(context, [](CustomOp op, TangentBuilder &d) { linearizeCustom(op, d); });
  });
}

} // namespace kernelc::grad
