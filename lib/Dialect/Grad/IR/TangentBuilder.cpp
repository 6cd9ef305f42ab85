#include "kernelc/Dialect/Grad/IR/TangentBuilder.h"

using namespace mlir;

namespace kernelc::grad {

TangentType TangentBuilder::typeFor(Type floatType) {
  return TangentType::get(floatType.getContext(), derivativeType(floatType));
}

Value TangentBuilder::orZero(Value value) {
  return of(value) ? of(value) : ZeroOp::create(builder, typeFor(value.getType()));
}

Value TangentBuilder::sum(Value lhs, Value rhs) {
  if (lhs && rhs)
    return SumOp::create(builder, lhs, rhs);
  return lhs ? lhs : rhs;
}

Value TangentBuilder::scale(Value tangent, Value slope) {
  return tangent ? ScaleOp::create(builder, tangent, slope) : tangent;
}

Value TangentBuilder::negate(Value tangent) {
  if (!tangent)
    return tangent;
  Type type = cast<TangentType>(tangent.getType()).getFloatType();
  return scale(tangent, arith::ConstantOp::create(builder, builder.getFloatAttr(type, -1)));
}

Value TangentBuilder::choose(Value condition, Value whenTrue, Value whenFalse) {
  if (whenTrue)
    whenTrue = MaskOp::create(builder, whenTrue, condition);
  if (whenFalse) {
    Value opposite = arith::XOrIOp::create(builder, condition, arith::ConstantIntOp::create(builder, 1, 1));
    whenFalse = MaskOp::create(builder, whenFalse, opposite);
  }
  return sum(whenTrue, whenFalse);
}

Value TangentBuilder::convert(Value tangent, Type floatType) {
  return tangent && tangent.getType() != typeFor(floatType) ? ConvertOp::create(builder, typeFor(floatType), tangent)
                                                            : tangent;
}

Value TangentBuilder::shadowOf(Value view) {
  Operation *op = view.getDefiningOp();
  if (!isa_and_nonnull<array::PickOp, array::SliceOp, array::FieldOp>(op))
    return shadows.lookup(view);
  Value source = shadowOf(op->getOperand(0));
  if (!source)
    return source;
  Operation *copy = builder.clone(*op);
  copy->setOperand(0, source);
  if (!isa<array::FieldOp>(op))
    copy->getResult(0).setType(builder.getType<array::ViewType>(
        cast<array::ViewType>(source.getType()).getElementType(), cast<array::ViewType>(view.getType()).getRank()));
  return copy->getResult(0);
}

} // namespace kernelc::grad
