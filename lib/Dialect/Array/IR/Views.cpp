#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc::array {

static bool isDerived(Value view) { return isa_and_nonnull<PickOp, SliceOp, FieldOp>(view.getDefiningOp()); }

Value rootOf(Value view) {
  while (isDerived(view))
    view = view.getDefiningOp()->getOperand(0);
  return view;
}

Element buildElement(OpBuilder &builder, Location loc, Value view, ValueRange indices) {
  Element element{view, nullptr, indices};
  for (; isDerived(element.root); element.root = element.root.getDefiningOp()->getOperand(0)) {
    if (auto pick = element.root.getDefiningOp<PickOp>()) {
      element.indices.insert(element.indices.begin() + pick.getAxis(), pick.getIndex());
    } else if (auto slice = element.root.getDefiningOp<SliceOp>()) {
      Value &index = element.indices[slice.getAxis()];
      Type type = index.getType().isInteger(64) ? index.getType() : slice.getStart().getType();
      Value start = buildIntegerCast(builder, loc, slice.getStart(), type);
      index = builder.createOrFold<arith::AddIOp>(loc, start, buildIntegerCast(builder, loc, index, type));
    } else {
      element.field = element.root.getDefiningOp<FieldOp>();
    }
  }
  return element;
}

Value buildExtent(OpBuilder &builder, Location loc, Value view, unsigned axis, Type type) {
  auto of = [&](Value source, unsigned sourceAxis) { return buildExtent(builder, loc, source, sourceAxis, type); };
  auto given = [&](Value extent) { return buildIntegerCast(builder, loc, extent, type); };
  auto constant = [&](int64_t extent) { return buildInteger(builder, loc, extent, type); };
  auto opaque = [&](Operation *) -> Value { return ExtentOp::create(builder, loc, type, view, axis); };
  if (!view.getDefiningOp())
    return opaque(nullptr);

  return TypeSwitch<Operation *, Value>(view.getDefiningOp())
      .Case<ShapedOp, FromAddressOp>([&](auto op) { return given(op.getExtents()[axis]); })
      .Case([&](LocalOp op) { return constant(op.getShape()[axis]); })
      .Case([&](StorageViewOp op) { return constant(op.lookUp().getShape()[axis]); })
      .Case([&](PickOp op) { return of(op.getSource(), axis < op.getAxis() ? axis : axis + 1); })
      .Case([&](SliceOp op) { return axis == op.getAxis() ? given(op.getLength()) : of(op.getSource(), axis); })
      .Case([&](FieldOp op) {
        unsigned rank = op.getSource().getType().getRank();
        return axis < rank ? of(op.getSource(), axis) : constant(op.getShape()[axis - rank]);
      })
      .Case([&](arith::SelectOp op) {
        Value whenTrue = ExtentOp::create(builder, loc, type, op.getTrueValue(), axis);
        Value whenFalse = ExtentOp::create(builder, loc, type, op.getFalseValue(), axis);
        return builder.createOrFold<arith::SelectOp>(loc, op.getCondition(), whenTrue, whenFalse);
      })
      .Case([&](ViewLikeOpInterface op) { return of(op.getViewSource(), axis); })
      .Default(opaque);
}

Value buildIntegerCast(OpBuilder &builder, Location loc, Value value, Type type) {
  unsigned from = value.getType().getIntOrFloatBitWidth(), to = type.getIntOrFloatBitWidth();
  if (from == to)
    return value;
  return from < to ? builder.createOrFold<arith::ExtSIOp>(loc, type, value)
                   : builder.createOrFold<arith::TruncIOp>(loc, type, value);
}

Value buildInteger(OpBuilder &builder, Location loc, int64_t value, Type type) {
  APInt bits = APInt(64, value, /*isSigned=*/true).sextOrTrunc(type.getIntOrFloatBitWidth());
  return arith::ConstantOp::create(builder, loc, IntegerAttr::get(type, bits));
}

static APInt neutralBits(AtomicKind kind, unsigned width) {
  if (kind == AtomicKind::Min)
    return APInt::getSignedMaxValue(width);
  if (kind == AtomicKind::Max)
    return APInt::getSignedMinValue(width);
  return kind == AtomicKind::UnsignedMin || kind == AtomicKind::And ? APInt::getAllOnes(width) : APInt::getZero(width);
}

Value buildNeutral(OpBuilder &builder, Location loc, AtomicKind kind, Type type) {
  auto real = dyn_cast<FloatType>(type);
  if (!real)
    return arith::ConstantOp::create(builder, loc,
                                     IntegerAttr::get(type, neutralBits(kind, type.getIntOrFloatBitWidth())));
  const llvm::fltSemantics &semantics = real.getFloatSemantics();
  APFloat neutral = kind == AtomicKind::Add ? APFloat::getZero(semantics) : APFloat::getNaN(semantics);
  return arith::ConstantOp::create(builder, loc, FloatAttr::get(type, neutral));
}

} // namespace kernelc::array
