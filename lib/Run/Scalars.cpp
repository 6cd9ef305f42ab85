#include "Scalars.h"

#include "Errors.h"

#include "llvm/ADT/APFloat.h"

#include <charconv>
#include <cmath>
#include <cstring>

namespace kernelc::run {
namespace {

using llvm::APFloat;

const llvm::fltSemantics &semanticsOf(ScalarKind kind) {
  if (scalarSize(kind) == 2)
    return kind == ScalarKind::F16 ? APFloat::IEEEhalf() : APFloat::BFloat();
  return kind == ScalarKind::F32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

/// Calls `visit` with a zero of the C++ type of `kind`; for half floats, of their bits.
template <typename Visit>
auto withTypeOf(ScalarKind kind, Visit visit) {
  switch (kind) {
  case ScalarKind::I8:
    return visit(int8_t{0});
  case ScalarKind::I16:
    return visit(int16_t{0});
  case ScalarKind::I32:
    return visit(int32_t{0});
  case ScalarKind::I64:
    return visit(int64_t{0});
  case ScalarKind::Bool:
  case ScalarKind::U8:
    return visit(uint8_t{0});
  case ScalarKind::U32:
    return visit(uint32_t{0});
  case ScalarKind::U64:
    return visit(uint64_t{0});
  case ScalarKind::F32:
    return visit(float{0});
  case ScalarKind::F64:
    return visit(double{0});
  default:
    return visit(uint16_t{0});
  }
}

bool isHalf(ScalarKind kind) { return kind == ScalarKind::F16 || kind == ScalarKind::BF16; }

std::optional<Number> parseInteger(llvm::StringRef digits) {
  unsigned radix = digits.consume_front_insensitive("0x") ? 16 : digits.consume_front_insensitive("0b") ? 2 : 10;
  uint64_t value = 0;
  return digits.getAsInteger(radix, value) ? std::nullopt : std::optional<Number>(value);
}

std::optional<Number> parseFloat(llvm::StringRef digits) {
  double value = 0;
  auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  llvm::StringRef suffix(end, digits.end() - end);
  if (digits.starts_with("-") || error == std::errc::invalid_argument || (!suffix.empty() && suffix != "f"))
    return std::nullopt;
  // No type holds this one either.
  return error == std::errc() ? value : std::numeric_limits<Number>::max();
}

} // namespace

double epsilonOf(ScalarKind kind) { return std::ldexp(1.0, 1 - int(APFloat::semanticsPrecision(semanticsOf(kind)))); }

Number loadScalar(ScalarKind kind, const char *bytes) {
  Number value = withTypeOf(kind, [&](auto stored) {
    std::memcpy(&stored, bytes, sizeof stored);
    return Number(stored);
  });
  if (isHalf(kind))
    return APFloat(semanticsOf(kind), llvm::APInt(16, uint64_t(value))).convertToDouble();
  return kind == ScalarKind::Bool ? value != 0 : value;
}

bool storeScalar(ScalarKind kind, char *bytes, Number value) {
  if (kind == ScalarKind::Bool && value > 1)
    return false;
  if (isHalf(kind)) {
    APFloat half{double(value)};
    bool losesInformation = false;
    half.convert(semanticsOf(kind), APFloat::rmNearestTiesToEven, &losesInformation);
    if (half.isInfinity() && !std::isinf(value))
      return false;
    value = half.bitcastToAPInt().getZExtValue();
  }
  return withTypeOf(kind, [&]<typename Type>(Type stored) {
    using Limits = std::numeric_limits<Type>;
    if (Limits::is_integer && !(value >= Limits::lowest() && value <= Limits::max()))
      return false;
    stored = Type(value);
    std::memcpy(bytes, &stored, sizeof stored);
    return std::isinf(stored) == std::isinf(value);
  });
}

llvm::Error parseScalar(ScalarKind kind, char *bytes, llvm::StringRef text) {
  std::string plain = text.lower();
  std::erase(plain, '_');
  if (kind == ScalarKind::Bool && (plain == "true" || plain == "false"))
    plain = plain == "true" ? "1" : "0";
  llvm::StringRef digits = plain;
  bool isNegative = digits.consume_front("-");
  if (!isNegative)
    digits.consume_front("+");

  std::optional<Number> value = parseInteger(digits);
  bool isInteger = value || (!digits.empty() && digits.find_first_not_of("0123456789") == llvm::StringRef::npos);
  if (!value)
    value = parseFloat(digits);
  if (kind == ScalarKind::Bool && !isInteger)
    return refuse("'{}' is neither true nor false", text.str());
  if (!value)
    return refuse("'{}' is not a number", text.str());
  if (!isFloating(kind) && !isInteger)
    return refuse("'{}' is not an integer ({})", text.str(), scalarName(kind));
  if (!storeScalar(kind, bytes, isNegative ? -*value : *value))
    return refuse("{} does not fit in {}", text.str(), scalarName(kind));
  return llvm::Error::success();
}

std::string formatScalar(ScalarKind kind, const char *bytes) {
  Number value = loadScalar(kind, bytes);
  if (kind == ScalarKind::Bool)
    return value != 0 ? "true" : "false";
  if (!isFloating(kind))
    return fmt::format("{:.0f}", value);
  if (std::isnan(value))
    return "nan";
  if (!isHalf(kind))
    return kind == ScalarKind::F32 ? fmt::format("{}", float(value)) : fmt::format("{}", double(value));
  for (int digits = 1;; ++digits) {
    double rounded = std::strtod(fmt::format("{:.{}g}", double(value), digits).c_str(), nullptr);
    char stored[2];
    if (storeScalar(kind, stored, rounded) && loadScalar(kind, stored) == value)
      return fmt::format("{}", rounded);
  }
}

} // namespace kernelc::run
