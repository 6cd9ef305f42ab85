// Views, their extents, and the checks that come before an access.

#include "Emitter.h"

namespace kernelc::irgen {

using sema::Expr;
using sema::Op;

Scalar FunctionEmitter::extentOf(Value view, unsigned axis) {
  if (auto declared = declaredExtents.find(view); declared != declaredExtents.end())
    return {declared->second[axis], indexKind};
  return {array::ExtentOp::create(builder, builder.scalarType(indexKind), view, axis), indexKind};
}

Scalar FunctionEmitter::extentOf(Value view, sema::Type type, unsigned axis) {
  int64_t size = type->shape[axis];
  return size == sema::dynamicExtent ? extentOf(view, axis) : builder.constant(indexKind, size);
}

static std::string outOfBounds(llvm::StringRef what, unsigned axis, llvm::StringRef name) {
  return (what + " is out of bounds for axis " + llvm::Twine(axis) + " of '" + name + "' (extent {})").str();
}

Value FunctionEmitter::checkIndex(Scalar index, Scalar extent, unsigned axis, llvm::StringRef name) {
  index = builder.asIndex(index);
  int64_t known = constantValue(index.value).value_or(-1);
  if (known < 0 || known >= constantValue(extent.value).value_or(0))
    builder.check(array::CheckKind::Index, builder.compareIndices(Op::Less, index, extent),
                  outOfBounds("index {}", axis, name), {index, extent});
  return index.value;
}

Value FunctionEmitter::emitIndex(const Expr &expr, unsigned axis, Value view) {
  const sema::Subscript &subscript = *expr.as<sema::Subscript>();
  Scalar index = emitScalar(*subscript.selectors[axis].begin);
  builder.moveTo(expr.loc);
  return checkIndex(index, extentOf(view, expr.operands.front()->type, axis), axis, subscript.baseName);
}

std::pair<Value, Value> FunctionEmitter::emitRange(const Expr &expr, unsigned axis, Value view) {
  const sema::Subscript &subscript = *expr.as<sema::Subscript>();
  const sema::Subscript::Selector &range = subscript.selectors[axis];
  builder.moveTo(expr.loc);
  Scalar extent = extentOf(view, expr.operands.front()->type, axis);
  Scalar begin = range.begin ? builder.asIndex(emitScalar(*range.begin)) : builder.constant(indexKind, 0);
  Scalar end = range.end ? builder.asIndex(emitScalar(*range.end)) : extent;
  builder.moveTo(expr.loc);
  auto requireOrder = [&](Scalar low, Scalar high) {
    builder.check(array::CheckKind::Index, builder.compareIndices(Op::LessEqual, low, high),
                  outOfBounds("range {}..{}", axis, subscript.baseName), {begin, end, extent});
  };
  if (range.end)
    requireOrder(end, extent);
  if (range.begin)
    requireOrder(begin, end);
  Scalar start = builder.convert(begin, indexKind);
  return {start.value, builder.apply(Op::Sub, {builder.convert(end, indexKind), start}).value};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Subscript &subscript) {
  if (!expr.type->isArray())
    return load(emitPlace(expr));
  Value source = emit(*expr.operands.front()).front();
  Value view = source;
  unsigned keptAxes = 0;
  for (auto [axis, selector] : llvm::enumerate(subscript.selectors)) {
    if (!selector.isRange) {
      view = array::PickOp::create(builder, view, keptAxes, emitIndex(expr, axis, source));
      continue;
    }
    if (selector.begin || selector.end) {
      auto [start, length] = emitRange(expr, axis, source);
      view = array::SliceOp::create(builder, view.getType(), view, keptAxes, start, length);
    }
    ++keptAxes;
  }
  return {view};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Extent &extent) {
  Value view = emitOperands(expr).front().front();
  return {extentOf(view, expr.operands.front()->type, extent.axis).value};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Shaped &shaped) {
  Value view = emitOperands(expr).front().front();
  for (auto [axis, extent] : llvm::enumerate(shaped.extents))
    if (extent)
      checkExtent(view, axis, *extent, "this array");
  return {view};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::FromAddress &node) {
  llvm::SmallVector<Values> operands = emitOperands(expr);
  Values extents;
  for (auto [values, operand] : llvm::drop_begin(llvm::zip_equal(operands, expr.operands))) {
    Scalar extent{values.front(), operand->type->scalar};
    std::string what = llvm::formatv("the extent of axis {0} of this view", extents.size());
    if (sema::isSigned(extent.kind) && constantValue(extent.value).value_or(-1) < 0)
      builder.check(array::CheckKind::Shape,
                    builder.apply(Op::GreaterEqual, {extent, builder.constant(extent.kind, 0)}).value,
                    what + " is negative ({})", extent);
    checkFitsIndex(extent, what);
    extents.push_back(builder.convert(extent, indexKind).value);
  }
  appendComponentExtents(extents, expr.type);
  Value view = array::FromAddressOp::create(builder, builder.viewType(expr.type), operands.front().front(), extents);
  return {node.gradientAddress ? pairWithGradient(view, node, extents) : view};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::AddressOf &) {
  return {array::AddressOfOp::create(builder, builder.getI64Type(), emitOperands(expr).front().front())};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::LocalArray &) {
  llvm::SmallVector<Values> elements = emitOperands(expr);
  Value view = array::LocalOp::create(builder, builder.viewType(expr.type), fullShape(expr.type));
  for (auto [position, element] : llvm::enumerate(elements))
    store({.type = expr.type->element, .view = view, .indices = constantIndices(expr.type->shape, position)}, element);
  return {view};
}

static array::AtomicKind atomicKind(sema::Atomic::Kind kind, bool isUnsigned) {
  using From = sema::Atomic::Kind;
  using To = array::AtomicKind;
  switch (kind) {
  case From::Add:
    return To::Add;
  case From::Min:
    return isUnsigned ? To::UnsignedMin : To::Min;
  case From::Max:
    return isUnsigned ? To::UnsignedMax : To::Max;
  case From::And:
    return To::And;
  case From::Or:
    return To::Or;
  case From::Xor:
    return To::Xor;
  default:
    return To::Exchange;
  }
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Atomic &atomic) {
  Place place = emitPlace(*expr.operands.front());
  llvm::SmallVector<Values> operands = emitOperands(expr, /*skipped=*/1);
  Values old;
  forEachScalar(place, [&](Value view, mlir::ValueRange indices) {
    Value value = operands.back()[old.size()];
    if (atomic.kind == sema::Atomic::Kind::CompareAndSwap)
      old.push_back(array::CompareAndSwapOp::create(builder, value.getType(), operands[0][0], value, view, indices));
    else
      old.push_back(array::AtomicOp::create(builder, value.getType(),
                                            atomicKind(atomic.kind, sema::isUnsigned(expr.type->scalar)), value, view,
                                            indices));
  });
  return old;
}

} // namespace kernelc::irgen
