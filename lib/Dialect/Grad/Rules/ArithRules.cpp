#include "Rule.h"

using namespace mlir;

namespace kernelc::grad {

void registerArithRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, arith::ArithDialect *) {
    addLocallyConstant<arith::CmpFOp>(context);
    addTangent<arith::AddFOp>(context,
                              [](auto op, TangentBuilder &d) { return d.sum(d.of(op.getLhs()), d.of(op.getRhs())); });
    addTangent<arith::SubFOp>(
        context, [](auto op, TangentBuilder &d) { return d.sum(d.of(op.getLhs()), d.negate(d.of(op.getRhs()))); });
    addTangent<arith::NegFOp>(context, [](auto op, TangentBuilder &d) { return d.negate(d.of(op.getOperand())); });
    addTangent<arith::SelectOp>(context, [](auto op, TangentBuilder &d) {
      return d.choose(op.getCondition(), d.of(op.getTrueValue()), d.of(op.getFalseValue()));
    });

    auto converted = [](auto op, TangentBuilder &d) { return d.convert(d.of(op.getIn()), op.getType()); };
    addTangent<arith::ExtFOp>(context, converted);
    addTangent<arith::TruncFOp>(context, converted);

    addTangent<arith::MulFOp>(context,
                              [](auto op, TangentBuilder &d) { return tangentOfProduct(d, op.getLhs(), op.getRhs()); });
    addSlopes<arith::DivFOp>(
        context, [](Real, Real b, Real) { return 1 / b; }, [](Real, Real b, Real y) { return -y / b; });
    addSlopes<arith::RemFOp>(
        context, [](Real a, Real, Real) { return a.constant(1); },
        [](Real a, Real b, Real y) { return ((y - a) / b).apply<math::RoundEvenOp>(); });
  });
}

} // namespace kernelc::grad
