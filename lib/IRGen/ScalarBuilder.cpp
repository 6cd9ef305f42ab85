#include "ScalarBuilder.h"

#include "TileBuilder.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace kernelc::irgen {

namespace arith = mlir::arith;
namespace math = mlir::math;
using sema::Op;

std::optional<int64_t> constantValue(Value value) {
  llvm::APInt bits;
  return mlir::matchPattern(value, mlir::m_ConstantInt(&bits)) ? std::optional(bits.getSExtValue()) : std::nullopt;
}

llvm::SmallVector<int64_t> fullShape(sema::Type array) {
  llvm::SmallVector<int64_t> shape(llvm::ArrayRef(array->shape));
  llvm::append_range(shape, componentShape(array));
  return shape;
}

mlir::Location ScalarBuilder::locate(SourceLoc loc) {
  auto [line, column] = loc.file->position(loc.offset);
  return mlir::FileLineColLoc::get(context, loc.file->name(), line, column);
}

mlir::Type ScalarBuilder::scalarType(ScalarKind kind) {
  switch (kind) {
  case ScalarKind::F16:
    return getF16Type();
  case ScalarKind::BF16:
    return getBF16Type();
  case ScalarKind::F32:
    return getF32Type();
  case ScalarKind::F64:
    return getF64Type();
  default:
    return getIntegerType(sema::bitWidth(kind));
  }
}

array::ViewType ScalarBuilder::viewType(sema::Type array) {
  sema::Type element = array->element;
  mlir::Type stored =
      element->isStruct() ? getType<array::RecordType>(element->size, element->alignment) : scalarType(element->scalar);
  return getType<array::ViewType>(stored, array->rank() + element->rank());
}

llvm::SmallVector<mlir::Type> ScalarBuilder::flatTypes(sema::Type type) {
  if (type->isArray())
    return {viewType(type)};
  if (type->isTile())
    return {mlir::RankedTensorType::get(type->shape, scalarType(type->scalar))};
  if (type->hasTile()) {
    llvm::SmallVector<mlir::Type> flat;
    for (const sema::Member &part : type->members)
      flat.append(flatTypes(part.type));
    return flat;
  }
  return llvm::to_vector(llvm::map_range(type->scalars, [&](ScalarKind kind) { return scalarType(kind); }));
}

Scalar ScalarBuilder::constant(ScalarKind kind, uint64_t bits) {
  llvm::APInt exact = llvm::APInt(64, bits).zextOrTrunc(sema::bitWidth(kind));
  mlir::Type type = scalarType(kind);
  if (sema::isFloat(kind))
    return {arith::ConstantOp::create(*this, getFloatAttr(type, llvm::APFloat(sema::floatSemantics(kind), exact))),
            kind};
  return {arith::ConstantOp::create(*this, getIntegerAttr(type, exact)), kind};
}

Value ScalarBuilder::zero(mlir::Type type) {
  if (auto tile = llvm::dyn_cast<mlir::RankedTensorType>(type))
    return TileBuilder(*this).tabulate(tile.getShape(), [&](mlir::ValueRange) { return zero(tile.getElementType()); });
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Scalar ScalarBuilder::apply(Op op, llvm::ArrayRef<Scalar> operands) {
  auto [a, kind] = operands.front();
  Value b = operands.size() > 1 ? operands[1].value : Value();
  if (sema::isComparison(op))
    return {compare(op, kind, a, b), ScalarKind::Bool};
  if (sema::isFloat(kind))
    return {applyToFloats(op, a, b, operands.back().value), kind};
  if (sema::isShift(op)) {
    Value count = resize(operands[1], kind);
    b = createOrFold<arith::AndIOp>(count, constant(kind, sema::bitWidth(kind) - 1).value);
  }
  return {applyToIntegers(op, kind, a, b), kind};
}

Value ScalarBuilder::applyToIntegers(Op op, ScalarKind kind, Value a, Value b) {
  bool isSigned = sema::isSigned(kind);
  switch (op) {
    // clang-format off
  case Op::Add: return arith::AddIOp::create(*this, a, b);
  case Op::Sub: return arith::SubIOp::create(*this, a, b);
  case Op::Mul: return arith::MulIOp::create(*this, a, b);
  case Op::Div: case Op::Rem: return divide(op, kind, a, b);
  case Op::And: return arith::AndIOp::create(*this, a, b);
  case Op::Or: return arith::OrIOp::create(*this, a, b);
  case Op::Xor: return arith::XOrIOp::create(*this, a, b);
  case Op::ShiftLeft: return arith::ShLIOp::create(*this, a, b);
  case Op::ShiftRight: return isSigned ? Value(arith::ShRSIOp::create(*this, a, b)) : arith::ShRUIOp::create(*this, a, b);
  case Op::Negate: return arith::SubIOp::create(*this, zero(a.getType()), a);
  case Op::Not: return arith::XOrIOp::create(*this, a, constant(kind, ~uint64_t{0}).value);
  case Op::Abs: return isSigned ? Value(math::AbsIOp::create(*this, a)) : a;
  case Op::Min: return isSigned ? Value(arith::MinSIOp::create(*this, a, b)) : arith::MinUIOp::create(*this, a, b);
  case Op::Max: return isSigned ? Value(arith::MaxSIOp::create(*this, a, b)) : arith::MaxUIOp::create(*this, a, b);
  case Op::Popcount: return math::CtPopOp::create(*this, a);
  case Op::Clz: return math::CountLeadingZerosOp::create(*this, a);
  case Op::Ctz: return math::CountTrailingZerosOp::create(*this, a);
  default: llvm_unreachable("not an operation on integers");
    // clang-format on
  }
}

Value ScalarBuilder::applyToFloats(Op op, Value a, Value b, Value c) {
  switch (op) {
    // clang-format off
  case Op::Add: return arith::AddFOp::create(*this, a, b);
  case Op::Sub: return arith::SubFOp::create(*this, a, b);
  case Op::Mul: return arith::MulFOp::create(*this, a, b);
  case Op::Div: return arith::DivFOp::create(*this, a, b);
  case Op::Rem: return arith::RemFOp::create(*this, a, b);
  case Op::Negate: return arith::NegFOp::create(*this, a);
  case Op::Min: return arith::MinNumFOp::create(*this, a, b);
  case Op::Max: return arith::MaxNumFOp::create(*this, a, b);
  case Op::Abs: return math::AbsFOp::create(*this, a);
  case Op::Floor: return math::FloorOp::create(*this, a);
  case Op::Ceil: return math::CeilOp::create(*this, a);
  case Op::Round: return math::RoundEvenOp::create(*this, a);
  case Op::Trunc: return math::TruncOp::create(*this, a);
  case Op::Sqrt: return math::SqrtOp::create(*this, a);
  case Op::Rsqrt: return math::RsqrtOp::create(*this, a);
  case Op::Cbrt: return math::CbrtOp::create(*this, a);
  case Op::Exp: return math::ExpOp::create(*this, a);
  case Op::Exp2: return math::Exp2Op::create(*this, a);
  case Op::Expm1: return math::ExpM1Op::create(*this, a);
  case Op::Log: return math::LogOp::create(*this, a);
  case Op::Log2: return math::Log2Op::create(*this, a);
  case Op::Log1p: return math::Log1pOp::create(*this, a);
  case Op::Pow: return math::PowFOp::create(*this, a, b);
  case Op::Sin: return math::SinOp::create(*this, a);
  case Op::Cos: return math::CosOp::create(*this, a);
  case Op::Tan: return math::TanOp::create(*this, a);
  case Op::Asin: return math::AsinOp::create(*this, a);
  case Op::Acos: return math::AcosOp::create(*this, a);
  case Op::Atan: return math::AtanOp::create(*this, a);
  case Op::Atan2: return math::Atan2Op::create(*this, a, b);
  case Op::Sinh: return math::SinhOp::create(*this, a);
  case Op::Cosh: return math::CoshOp::create(*this, a);
  case Op::Tanh: return math::TanhOp::create(*this, a);
  case Op::Erf: return math::ErfOp::create(*this, a);
  case Op::Fma: return math::FmaOp::create(*this, a, b, c);
  default: llvm_unreachable("not an operation on floats");
    // clang-format on
  }
}

Value ScalarBuilder::compare(Op op, ScalarKind kind, Value a, Value b) {
  using Float = arith::CmpFPredicate;
  using Integer = arith::CmpIPredicate;
  struct Predicates {
    Float ofFloats;
    Integer ofSigned;
    Integer ofUnsigned;
  };
  // In the order of `Op`.
  static constexpr Predicates table[] = {
      {Float::OEQ, Integer::eq, Integer::eq},   {Float::UNE, Integer::ne, Integer::ne},
      {Float::OLT, Integer::slt, Integer::ult}, {Float::OLE, Integer::sle, Integer::ule},
      {Float::OGT, Integer::sgt, Integer::ugt}, {Float::OGE, Integer::sge, Integer::uge}};
  const Predicates &row = table[static_cast<unsigned>(op) - static_cast<unsigned>(Op::Equal)];
  if (sema::isFloat(kind))
    return arith::CmpFOp::create(*this, row.ofFloats, a, b);
  return arith::CmpIOp::create(*this, sema::isSigned(kind) ? row.ofSigned : row.ofUnsigned, a, b);
}

Value ScalarBuilder::divide(Op op, ScalarKind kind, Value a, Value b) {
  if (constantValue(b).value_or(0) == 0)
    check(array::CheckKind::Division, compare(Op::NotEqual, kind, b, zero(b.getType())), "integer division by zero");
  if (op == Op::Div)
    return array::DivOp::create(*this, a, b, sema::isUnsigned(kind));
  return array::RemOp::create(*this, a, b, sema::isUnsigned(kind));
}

/// Between integers, where a bool counts as an unsigned one.
Value ScalarBuilder::resize(Scalar from, ScalarKind to) {
  if (sema::bitWidth(from.kind) == sema::bitWidth(to))
    return from.value;
  if (sema::bitWidth(from.kind) > sema::bitWidth(to))
    return arith::TruncIOp::create(*this, scalarType(to), from.value);
  if (sema::isSigned(from.kind))
    return arith::ExtSIOp::create(*this, scalarType(to), from.value);
  return arith::ExtUIOp::create(*this, scalarType(to), from.value);
}

Scalar ScalarBuilder::convert(Scalar from, ScalarKind to) {
  auto [value, kind] = from;
  mlir::Type type = scalarType(to);
  if (kind == to)
    return from;
  if (to == ScalarKind::Bool)
    return {compare(Op::NotEqual, kind, value, zero(value.getType())), to};
  if (!sema::isFloat(kind) && !sema::isFloat(to))
    return {resize(from, to), to};
  if (!sema::isFloat(to))
    return {array::ToIntegerOp::create(*this, type, value, sema::isUnsigned(to)), to};
  if (sema::isSigned(kind))
    return {arith::SIToFPOp::create(*this, type, value), to};
  if (!sema::isFloat(kind))
    return {arith::UIToFPOp::create(*this, type, value), to};
  if (sema::bitWidth(kind) < sema::bitWidth(to))
    return {arith::ExtFOp::create(*this, type, value), to};
  // Between f16 and bf16, the way leads through f32.
  if (sema::bitWidth(kind) == sema::bitWidth(to))
    value = convert(from, ScalarKind::F32).value;
  return {arith::TruncFOp::create(*this, type, value), to};
}

Scalar ScalarBuilder::bitcast(Scalar from, ScalarKind to) {
  mlir::Type type = scalarType(to);
  return {type == from.value.getType() ? from.value : arith::BitcastOp::create(*this, type, from.value), to};
}

Value ScalarBuilder::select(Value condition, Value whenTrue, Value whenFalse) {
  return createOrFold<arith::SelectOp>(condition, whenTrue, whenFalse);
}

Scalar ScalarBuilder::asIndex(Scalar integer) {
  for (ScalarKind kind : {ScalarKind::I32, ScalarKind::I64})
    if (sema::widensTo(integer.kind, kind))
      return convert(integer, kind);
  return integer;
}

Value ScalarBuilder::compareIndices(Op comparison, Scalar lhs, Scalar rhs) {
  ScalarKind kind = lhs.kind == ScalarKind::I32 && rhs.kind == ScalarKind::I32 ? ScalarKind::U32 : ScalarKind::U64;
  Value left = resize(lhs, kind);
  return compare(comparison, kind, left, resize(rhs, kind));
}

void ScalarBuilder::check(array::CheckKind kind, Value condition, const llvm::Twine &message,
                          llvm::ArrayRef<Scalar> values) {
  std::string text = message.str();
  Values shown;
  size_t position = 0;
  for (Scalar value : values) {
    shown.push_back(asIndex(value).value);
    position = text.find("{}", position) + 1;
    if (value.kind == ScalarKind::U64)
      text.insert(position, "u");
  }
  array::CheckOp::create(*this, kind, condition, text, shown);
}

} // namespace kernelc::irgen
