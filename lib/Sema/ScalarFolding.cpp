#include "ScalarFolding.h"

#include "llvm/ADT/APSInt.h"

#include <cmath>

namespace kernelc::sema {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::APSInt;

constexpr auto nearest = APFloat::rmNearestTiesToEven;

APSInt asInteger(uint64_t bits, ScalarKind kind) {
  return APSInt(APInt(64, bits).zextOrTrunc(bitWidth(kind)), !isSigned(kind));
}

APFloat asFloat(uint64_t bits, ScalarKind kind) { return {floatSemantics(kind), APInt(bitWidth(kind), bits)}; }

uint64_t bitsOf(const APFloat &value) { return value.bitcastToAPInt().getZExtValue(); }

uint64_t roundTo(APFloat value, ScalarKind kind) {
  bool losesInfo = false;
  value.convert(floatSemantics(kind), nearest, &losesInfo);
  return bitsOf(value);
}

uint64_t convertFloat(const APFloat &value, ScalarKind to) {
  if (isFloat(to))
    return roundTo(value, to);
  if (to == ScalarKind::Bool)
    return !value.isZero();
  // Saturates, and makes zero of a NaN.
  APSInt result(bitWidth(to), isUnsigned(to));
  bool isExact = false;
  value.convertToInteger(result, APFloat::rmTowardZero, &isExact);
  return result.getZExtValue();
}

uint64_t convertInteger(const APSInt &value, ScalarKind to) {
  if (to == ScalarKind::Bool)
    return !value.isZero();
  if (isInteger(to))
    return value.extOrTrunc(bitWidth(to)).getZExtValue();
  APFloat result(floatSemantics(to));
  result.convertFromAPInt(value, value.isSigned(), nearest);
  return bitsOf(result);
}

APInt foldInteger(Op op, const APSInt &a, const APSInt &b) {
  unsigned width = a.getBitWidth();
  unsigned count = b.getZExtValue() % width;
  switch (op) {
    // clang-format off
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return a * b;
  case Op::Div: return a / b;
  case Op::Rem: return a % b;
  case Op::And: return a & b;
  case Op::Or: return a | b;
  case Op::Xor: return a ^ b;
  case Op::ShiftLeft: return a << count;
  case Op::ShiftRight: return a >> count;
  case Op::Negate: return -a;
  case Op::Not: return ~a;
  case Op::Abs: return a.isNegative() ? -a : a;
  case Op::Min: return std::min(a, b);
  case Op::Max: return std::max(a, b);
  case Op::Popcount: return {width, a.popcount()};
  case Op::Clz: return {width, a.countl_zero()};
  case Op::Ctz: return {width, a.countr_zero()};
  default: llvm_unreachable("not an operation on integers");
    // clang-format on
  }
}

double foldMathFunction(Op op, double a, double b) {
  switch (op) {
    // clang-format off
  case Op::Rem: return std::fmod(a, b);
  case Op::Floor: return std::floor(a);
  case Op::Ceil: return std::ceil(a);
  case Op::Round: return std::nearbyint(a);
  case Op::Trunc: return std::trunc(a);
  case Op::Sqrt: return std::sqrt(a);
  case Op::Rsqrt: return 1 / std::sqrt(a);
  case Op::Cbrt: return std::cbrt(a);
  case Op::Exp: return std::exp(a);
  case Op::Exp2: return std::exp2(a);
  case Op::Expm1: return std::expm1(a);
  case Op::Log: return std::log(a);
  case Op::Log2: return std::log2(a);
  case Op::Log1p: return std::log1p(a);
  case Op::Pow: return std::pow(a, b);
  case Op::Sin: return std::sin(a);
  case Op::Cos: return std::cos(a);
  case Op::Tan: return std::tan(a);
  case Op::Asin: return std::asin(a);
  case Op::Acos: return std::acos(a);
  case Op::Atan: return std::atan(a);
  case Op::Atan2: return std::atan2(a, b);
  case Op::Sinh: return std::sinh(a);
  case Op::Cosh: return std::cosh(a);
  case Op::Tanh: return std::tanh(a);
  case Op::Erf: return std::erf(a);
  default: llvm_unreachable("not an operation on floats");
    // clang-format on
  }
}

APFloat foldFloat(Op op, APFloat a, const APFloat &b, const APFloat &c) {
  switch (op) {
    // clang-format off
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return a * b;
  case Op::Div: return a / b;
  case Op::Negate: return -a;
  case Op::Abs: return llvm::abs(a);
  case Op::Min: return llvm::minimumnum(a, b);
  case Op::Max: return llvm::maximumnum(a, b);
  case Op::Fma: a.fusedMultiplyAdd(b, c, nearest); return a;
  default: return APFloat(foldMathFunction(op, a.convertToDouble(), b.convertToDouble()));
    // clang-format on
  }
}

} // namespace

std::optional<uint64_t> foldScalar(Op op, ScalarKind kind, ScalarKind resultKind, llvm::ArrayRef<uint64_t> operands) {
  uint64_t second = operands.size() > 1 ? operands[1] : 0;
  if (op == Op::Bitcast)
    return operands.front();
  if (isFloat(kind)) {
    APFloat a = asFloat(operands.front(), kind);
    APFloat b = asFloat(second, kind);
    if (op == Op::Convert)
      return convertFloat(a, resultKind);
    if (isComparison(op))
      return holds(op, a.convertToDouble() <=> b.convertToDouble());
    return roundTo(foldFloat(op, a, b, asFloat(operands.back(), kind)), kind);
  }
  APSInt a = asInteger(operands.front(), kind);
  APSInt b = asInteger(second, kind);
  if (op == Op::Convert)
    return convertInteger(a, resultKind);
  if (isComparison(op))
    return holds(op, APSInt::compareValues(a, b) <=> 0);
  if ((op == Op::Div || op == Op::Rem) && b.isZero())
    return std::nullopt;
  return foldInteger(op, a, b).getZExtValue();
}

bool holds(Op comparison, std::partial_ordering order) {
  switch (comparison) {
  case Op::Equal:
    return std::is_eq(order);
  case Op::NotEqual:
    return std::is_neq(order);
  case Op::Less:
    return std::is_lt(order);
  case Op::LessEqual:
    return std::is_lteq(order);
  case Op::Greater:
    return std::is_gt(order);
  default:
    return std::is_gteq(order);
  }
}

int64_t integerValue(uint64_t bits, ScalarKind kind) {
  return asInteger(bits, kind).tryExtValue().value_or(std::numeric_limits<int64_t>::max());
}

} // namespace kernelc::sema
