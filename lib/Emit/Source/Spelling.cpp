#include "Spelling.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/format.h>

using namespace mlir;

namespace kernelc {

StringRef halfSuffix(Type type) {
  Type scalar = getElementTypeOrSelf(type);
  if (scalar.isF16())
    return "_f16";
  return scalar.isBF16() ? "_bf16" : "";
}

std::string spellType(Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getElementType().isInteger(1))
      return fmt::format("mask<{}>", vector.getNumElements());
    return fmt::format("vec<{}, {}>", spellType(vector.getElementType()), vector.getNumElements());
  }
  if (auto pointer = dyn_cast<machine::PointerType>(type))
    return spellType(pointer.getElementType()) + " *";
  if (type.isInteger(1))
    return "bool";
  if (type.isInteger())
    return fmt::format("int{}_t", type.getIntOrFloatBitWidth());
  if (type.isIndex())
    return "int32_t";
  if (!halfSuffix(type).empty())
    return "uint16_t";
  return type.isF32() ? "float" : "double";
}

static std::string spellInteger(const APInt &value, Type type) {
  if (type.isInteger(1))
    return value.isZero() ? "false" : "true";
  // The smallest number has no literal: its digits alone do not fit.
  if (value.isMinSignedValue() && value.getBitWidth() >= 32)
    return fmt::format("({} - 1)", spellInteger(value + 1, type));
  std::string digits = llvm::toString(value, 10, /*Signed=*/true);
  if (type.isInteger(32))
    return digits;
  return type.isInteger(64) ? digits + "L" : fmt::format("{}({})", spellType(type), digits);
}

static std::string spellFloat(const APFloat &value, Type type) {
  uint64_t bits = value.bitcastToAPInt().getZExtValue();
  if (!halfSuffix(type).empty())
    return fmt::format("uint16_t({:#x})", bits);
  if (!value.isFinite())
    return fmt::format("kc::bit_cast<{}>({:#x}{})", spellType(type), bits, type.isF32() ? "u" : "ul");
  std::string digits =
      type.isF32() ? fmt::format("{}", value.convertToFloat()) : fmt::format("{}", value.convertToDouble());
  if (digits.find_first_of(".e") == std::string::npos)
    digits += ".0";
  return type.isF32() ? digits + "f" : digits;
}

std::string spellConstant(TypedAttr constant) {
  if (auto integer = dyn_cast<IntegerAttr>(constant))
    return spellInteger(integer.getValue(), integer.getType());
  if (auto number = dyn_cast<FloatAttr>(constant))
    return spellFloat(number.getValue(), number.getType());
  auto lanes = llvm::map_range(cast<DenseElementsAttr>(constant).getValues<Attribute>(),
                               [](Attribute lane) { return spellConstant(cast<TypedAttr>(lane)); });
  return fmt::format("{}{{{}}}", spellType(constant.getType()), llvm::join(lanes, ", "));
}

std::string spellFormatText(StringRef text) {
  std::string spelled;
  for (char character : text) {
    if (character == '%')
      spelled += "%%";
    else if (llvm::isPrint(character) && !StringRef("\"\\?").contains(character))
      spelled += character;
    else
      spelled += fmt::format("\\{:03o}", uint8_t(character));
  }
  return spelled;
}

/// A cache line, and so a whole bucket of a map.
constexpr int64_t storageAlignment = 64;

std::string spellStorage(array::StorageOp storage, StringRef name) {
  int64_t bytes = llvm::product_of(storage.getShape()) * storage.getType().getElementSize();
  std::string array = fmt::format("uint8_t {}[{}] __attribute__((aligned({})))", name.str(),
                                  std::max<int64_t>(bytes, 1), storageAlignment);
  std::optional<ArrayRef<int8_t>> contents = storage.getBytes();
  if (!contents)
    return array;
  std::string table = "const " + array + " = {";
  for (auto [position, byte] : llvm::enumerate(*contents))
    table += fmt::format("{}{},", position % 24 == 0 ? "\n  " : " ", uint8_t(byte));
  return table + "\n}";
}

} // namespace kernelc
