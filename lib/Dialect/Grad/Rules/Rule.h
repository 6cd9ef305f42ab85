/// Ways to write an op's derivative rule in a line or two.
#pragma once

#include "kernelc/Dialect/Grad/IR/TangentBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

namespace kernelc::grad {

/// A float in the IR, whose operators build more of it. Half floats are widened.
class Real {
public:
  Real(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(buildFloatCast(builder, builder.getLoc(), value, derivativeType(value.getType()))) {}

  operator mlir::Value() const { return value; }

  Real constant(double number) const {
    return build<mlir::arith::ConstantOp>(builder->getFloatAttr(value.getType(), number));
  }
  template <typename Op, typename... Others>
  Real apply(Others... others) const {
    return build<Op>(value, mlir::Value(others)...);
  }
  mlir::Value is(mlir::arith::CmpFPredicate predicate, Real other) const {
    return mlir::arith::CmpFOp::create(*builder, predicate, value, other);
  }
  /// Zero where `other` is, and this elsewhere.
  Real unlessZero(Real other) const {
    return build<mlir::arith::SelectOp>(other.is(mlir::arith::CmpFPredicate::OEQ, constant(0)),
                                        mlir::Value(constant(0)), value);
  }

  friend Real operator-(Real a) { return a.apply<mlir::arith::NegFOp>(); }
  friend Real operator+(Real a, Real b) { return a.apply<mlir::arith::AddFOp>(b); }
  friend Real operator-(Real a, Real b) { return a.apply<mlir::arith::SubFOp>(b); }
  friend Real operator*(Real a, Real b) { return a.apply<mlir::arith::MulFOp>(b); }
  friend Real operator/(Real a, Real b) { return a.apply<mlir::arith::DivFOp>(b); }
  friend Real operator+(double a, Real b) { return b + b.constant(a); }
  friend Real operator-(double a, Real b) { return b.constant(a) - b; }
  friend Real operator*(double a, Real b) { return b * b.constant(a); }
  friend Real operator/(double a, Real b) { return b.constant(a) / b; }

private:
  template <typename Op, typename... Arguments>
  Real build(Arguments... arguments) const {
    return {*builder, Op::create(*builder, arguments...)};
  }

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

/// The tangent of `lhs * rhs`. That of a square is one product, and the doubling can be shared by a sum of squares.
inline mlir::Value tangentOfProduct(TangentBuilder &d, mlir::Value lhs, mlir::Value rhs) {
  Real first(d.builder, lhs), second(d.builder, rhs);
  mlir::Value byFirst = d.scale(d.of(lhs), second);
  return lhs == rhs ? d.scale(byFirst, first.constant(2)) : d.sum(byFirst, d.scale(d.of(rhs), first));
}

/// `Linearize` is a lambda from the op and a `TangentBuilder`.
template <typename Op, typename Linearize>
struct Rule : DifferentiableOpInterface::ExternalModel<Rule<Op, Linearize>, Op> {
  void linearize(mlir::Operation *op, TangentBuilder &tangents) const { Linearize()(llvm::cast<Op>(op), tangents); }
};

template <typename Op, typename Linearize>
void addRule(mlir::MLIRContext *context, Linearize /*linearize*/) {
  Op::template attachInterface<Rule<Op, Linearize>>(*context);
}

/// For an op with one result: `Tangent` is a lambda that returns the result's tangent.
template <typename Op, typename Tangent>
void addTangent(mlir::MLIRContext *context, Tangent /*tangent*/) {
  addRule<Op>(context, [](Op op, TangentBuilder &tangents) { tangents.set(op.getResult(), Tangent()(op, tangents)); });
}

/// For a function of one or two floats: each of `Slopes` is a lambda from the operands and the result to the partial
/// derivative by one operand.
template <typename Op, typename... Slopes>
void addSlopes(mlir::MLIRContext *context, Slopes... /*slopes*/) {
  addTangent<Op>(context, [](Op op, TangentBuilder &tangents) {
    auto real = [&](mlir::Value value) { return Real(tangents.builder, value); };
    mlir::Value sum;
    unsigned number = 0;
    auto addTerm = [&](auto slope) {
      mlir::Value tangent = tangents.of(op->getOperand(number++));
      if (!tangent)
        return;
      Real first = real(op->getOperand(0)), result = real(op.getResult());
      if constexpr (sizeof...(Slopes) == 1)
        sum = tangents.scale(tangent, slope(first, result));
      else
        sum = tangents.sum(sum, tangents.scale(tangent, slope(first, real(op->getOperand(1)), result)));
    };
    (addTerm(Slopes()), ...);
    return sum;
  });
}

template <typename Op>
struct ConstantRule : DifferentiableOpInterface::ExternalModel<ConstantRule<Op>, Op> {
  bool isLocallyConstant(mlir::Operation * /*op*/) const { return true; }
  void linearize(mlir::Operation * /*op*/, TangentBuilder & /*tangents*/) const {}
};

/// For ops whose results have no derivative worth the name: steps, comparisons, and those that give nothing.
template <typename... Ops>
void addLocallyConstant(mlir::MLIRContext *context) {
  (Ops::template attachInterface<ConstantRule<Ops>>(*context), ...);
}

} // namespace kernelc::grad
