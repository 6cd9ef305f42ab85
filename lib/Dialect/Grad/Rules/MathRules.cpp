#include "Rule.h"

#include <numbers>

using namespace mlir;
using Predicate = arith::CmpFPredicate;

namespace kernelc::grad {

static void addPowers(MLIRContext *context) {
  using std::numbers::ln2;
  addSlopes<math::SqrtOp>(context, [](Real, Real y) { return 0.5 / y; });
  addSlopes<math::RsqrtOp>(context, [](Real, Real y) { return -0.5 * (y * y * y); });
  addSlopes<math::CbrtOp>(context, [](Real, Real y) { return 1 / (3 * y * y); });
  addSlopes<math::ExpOp>(context, [](Real, Real y) { return y; });
  addSlopes<math::Exp2Op>(context, [](Real, Real y) { return ln2 * y; });
  addSlopes<math::ExpM1Op>(context, [](Real x, Real) { return x.apply<math::ExpOp>(); });
  addSlopes<math::LogOp>(context, [](Real x, Real) { return 1 / x; });
  addSlopes<math::Log2Op>(context, [](Real x, Real) { return 1 / (ln2 * x); });
  addSlopes<math::Log1pOp>(context, [](Real x, Real) { return 1 / (1 + x); });
  addSlopes<math::PowFOp>(
      context, [](Real x, Real e, Real) { return e.apply<ProductOp>(x.apply<math::PowFOp>(-1 + e)); },
      [](Real x, Real, Real y) { return (y * x.apply<math::LogOp>()).unlessZero(x); });
  addSlopes<math::ErfOp>(context,
                         [](Real x, Real) { return 2 * std::numbers::inv_sqrtpi * (-(x * x)).apply<math::ExpOp>(); });
}

/// `a / (a² + b²)`. It is chosen to be zero at the origin alone, since a choice has no derivative of its own.
static Real overSquaredLength(Real a, Real b) {
  Real squaredLength = a * a + b * b;
  return (a / squaredLength).unlessZero(squaredLength);
}

static void addTrigonometry(MLIRContext *context) {
  addSlopes<math::SinOp>(context, [](Real x, Real) { return x.apply<math::CosOp>(); });
  addSlopes<math::CosOp>(context, [](Real x, Real) { return -x.apply<math::SinOp>(); });
  addSlopes<math::TanOp>(context, [](Real, Real y) { return 1 + y * y; });
  addSlopes<math::AsinOp>(context, [](Real x, Real) { return ((1 - x) * (1 + x)).apply<math::RsqrtOp>(); });
  addSlopes<math::AcosOp>(context, [](Real x, Real) { return -((1 - x) * (1 + x)).apply<math::RsqrtOp>(); });
  addSlopes<math::AtanOp>(context, [](Real x, Real) { return 1 / (1 + x * x); });
  addSlopes<math::Atan2Op>(
      context, [](Real y, Real x, Real) { return overSquaredLength(x, y); },
      [](Real y, Real x, Real) { return -overSquaredLength(y, x); });
  addSlopes<math::SinhOp>(context, [](Real x, Real) { return x.apply<math::CoshOp>(); });
  addSlopes<math::CoshOp>(context, [](Real x, Real) { return x.apply<math::SinhOp>(); });
  addSlopes<math::TanhOp>(context, [](Real, Real y) { return (1 - y) * (1 + y); });
}

void registerMathRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, math::MathDialect *) {
    addLocallyConstant<math::FloorOp, math::CeilOp, math::RoundEvenOp, math::TruncOp, math::IsNaNOp, math::IsFiniteOp>(
        context);
    addTangent<math::FmaOp>(context, [](math::FmaOp op, TangentBuilder &d) {
      return d.sum(d.of(op.getC()), tangentOfProduct(d, op.getA(), op.getB()));
    });
    // Choosing rather than multiplying gives zero at zero, even for an infinite gradient.
    addTangent<math::AbsFOp>(context, [](math::AbsFOp op, TangentBuilder &d) {
      Real x(d.builder, op.getOperand());
      Value tangent = d.choose(x.is(Predicate::UNE, x.constant(0)), d.of(op.getOperand()), nullptr);
      Value opposite = d.negate(tangent);
      return d.choose(x.is(Predicate::OLT, x.constant(0)), opposite, tangent);
    });
    addPowers(context);
    addTrigonometry(context);
  });
}

} // namespace kernelc::grad
