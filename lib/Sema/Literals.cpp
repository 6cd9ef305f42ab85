#include "Literals.h"

#include "ScalarFolding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>

namespace kernelc::sema {
namespace {

using llvm::APFloat;
using llvm::APInt;

constexpr auto nearest = APFloat::rmNearestTiesToEven;

Literal fromInteger(APInt value) {
  Literal literal;
  literal.integer = std::move(value);
  return literal;
}

std::optional<Literal> parseInteger(llvm::StringRef text) {
  unsigned radix = text.consume_front_insensitive("0x") ? 16 : text.consume_front_insensitive("0b") ? 2 : 10;
  APInt value;
  if (text.getAsInteger(radix, value) || value.getActiveBits() >= Literal::integerBits)
    return std::nullopt;
  return fromInteger(value.zextOrTrunc(Literal::integerBits));
}

std::string withoutSeparators(llvm::StringRef text) {
  std::string digits = text.str();
  llvm::erase(digits, '_');
  return digits;
}

/// Returns nothing where the number would become infinite or zero.
std::optional<APFloat> parseFloat(llvm::StringRef text, ScalarKind kind) {
  APFloat value(floatSemantics(kind));
  APFloat::opStatus status = llvm::cantFail(value.convertFromString(withoutSeparators(text), nearest));
  if (value.isInfinity() || (value.isZero() && (status & APFloat::opInexact)))
    return std::nullopt;
  return value;
}

std::optional<APFloat> floatAs(const Literal &literal, ScalarKind kind) {
  if (!literal.digits.empty()) {
    std::optional<APFloat> magnitude = parseFloat(literal.digits, kind);
    return magnitude && std::signbit(literal.real) ? -*magnitude : magnitude;
  }
  APFloat value(literal.real);
  bool losesInfo = false;
  APFloat::opStatus status = value.convert(floatSemantics(kind), nearest, &losesInfo);
  if (literal.integer)
    status = value.convertFromAPInt(*literal.integer, /*IsSigned=*/true, nearest);
  if (status & APFloat::opOverflow)
    return std::nullopt;
  return value;
}

uint64_t doubleBits(const Literal &literal) { return *bitsAs(literal, ScalarKind::F64); }

APInt foldIntegers(Op op, const APInt &lhs, const APInt &rhs, bool &overflows) {
  switch (op) {
  case Op::Add:
    return lhs.sadd_ov(rhs, overflows);
  case Op::Sub:
    return lhs.ssub_ov(rhs, overflows);
  case Op::Mul:
    return lhs.smul_ov(rhs, overflows);
  case Op::Div:
    return lhs.sdiv_ov(rhs, overflows);
  case Op::Rem:
    return lhs.srem(rhs);
  case Op::And:
    return lhs & rhs;
  case Op::Or:
    return lhs | rhs;
  case Op::Xor:
    return lhs ^ rhs;
  case Op::ShiftLeft:
    return lhs.sshl_ov(rhs, overflows);
  case Op::ShiftRight:
    return lhs.ashr(rhs);
  default:
    llvm_unreachable("not a binary operator");
  }
}

} // namespace

Literal integerLiteral(int64_t value) { return fromInteger(APInt(Literal::integerBits, value, /*isSigned=*/true)); }

Literal floatLiteral(double value) {
  Literal literal;
  literal.real = value;
  return literal;
}

std::optional<Literal> parseLiteral(llvm::StringRef text, bool isFloat) {
  if (!isFloat)
    return parseInteger(withoutSeparators(text));
  std::optional<APFloat> value = parseFloat(text, ScalarKind::F64);
  if (!value)
    return std::nullopt;
  Literal literal = floatLiteral(value->convertToDouble());
  literal.digits = text;
  return literal;
}

std::string spell(const Literal &literal) {
  if (literal.integer)
    return llvm::toString(*literal.integer, 10, /*Signed=*/true);
  if (!literal.digits.empty())
    return (std::signbit(literal.real) ? "-" : "") + literal.digits.str();
  return llvm::formatv("{0:e}", literal.real);
}

std::optional<uint64_t> bitsAs(const Literal &literal, ScalarKind kind) {
  if (isFloat(kind)) {
    std::optional<APFloat> value = floatAs(literal, kind);
    return value ? std::optional(value->bitcastToAPInt().getZExtValue()) : std::nullopt;
  }
  unsigned width = bitWidth(kind);
  if (!literal.integer || !(isSigned(kind) ? literal.integer->isSignedIntN(width) : literal.integer->isIntN(width)))
    return std::nullopt;
  return literal.integer->trunc(width).getZExtValue();
}

std::optional<Literal> negate(const Literal &literal) {
  if (literal.integer)
    return foldLiterals(Op::Sub, integerLiteral(0), literal);
  Literal result = literal;
  result.real = -result.real;
  return result;
}

std::optional<Literal> foldLiterals(Op op, const Literal &lhs, const Literal &rhs) {
  if (!lhs.integer || !rhs.integer) {
    uint64_t bits = *foldScalar(op, ScalarKind::F64, ScalarKind::F64, {doubleBits(lhs), doubleBits(rhs)});
    return floatLiteral(std::bit_cast<double>(bits));
  }
  bool overflows = false;
  Literal result = fromInteger(foldIntegers(op, *lhs.integer, *rhs.integer, overflows));
  if (overflows)
    return std::nullopt;
  bool dropsRemainder = op == Op::Div && !lhs.integer->srem(*rhs.integer).isZero();
  result.isTruncated = lhs.isTruncated || rhs.isTruncated || dropsRemainder;
  return result;
}

bool compareLiterals(Op op, const Literal &lhs, const Literal &rhs) {
  if (lhs.integer && rhs.integer)
    return holds(op, lhs.integer->sgt(*rhs.integer) <=> lhs.integer->slt(*rhs.integer));
  return holds(op, std::bit_cast<double>(doubleBits(lhs)) <=> std::bit_cast<double>(doubleBits(rhs)));
}

} // namespace kernelc::sema
