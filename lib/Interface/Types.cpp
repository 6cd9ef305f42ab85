#include "kernelc/Interface/Types.h"

#include <fmt/format.h>

namespace kernelc {
namespace {

struct ScalarFacts {
  std::string_view name;
  int64_t size;
};

/// In the order of `ScalarKind`.
constexpr ScalarFacts scalarFacts[] = {{"bool", 1}, {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},
                                       {"u8", 1},   {"u16", 2}, {"u32", 4}, {"u64", 8}, {"f16", 2},
                                       {"bf16", 2}, {"f32", 4}, {"f64", 8}};

/// The suffix of short names such as `vec3d`, for the scalars that have them.
std::optional<std::string_view> shortNameSuffix(ScalarKind kind) {
  switch (kind) {
  case ScalarKind::F32:
    return "";
  case ScalarKind::F64:
    return "d";
  case ScalarKind::I32:
    return "i";
  default:
    return std::nullopt;
  }
}

} // namespace

std::string_view scalarName(ScalarKind kind) { return scalarFacts[static_cast<int>(kind)].name; }

int64_t scalarSize(ScalarKind kind) { return scalarFacts[static_cast<int>(kind)].size; }

int64_t sizeOf(const ValueType &type, const ModuleInterface &module) {
  if (type.structIndex)
    return module.structs[*type.structIndex].size;
  int64_t size = scalarSize(type.scalar);
  for (int64_t extent : type.shape)
    size *= extent;
  return size;
}

int64_t alignmentOf(const ValueType &type, const ModuleInterface &module) {
  return type.structIndex ? module.structs[*type.structIndex].alignment : scalarSize(type.scalar);
}

std::string spell(const ValueType &type, const ModuleInterface &module) {
  if (type.structIndex)
    return module.structs[*type.structIndex].name;
  if (type.shape.empty())
    return std::string(scalarName(type.scalar));

  std::string_view family = type.shape.size() == 1 ? "vec" : "mat";
  int64_t extent = type.shape.front();
  std::optional<std::string_view> suffix = shortNameSuffix(type.scalar);
  if (suffix && extent >= 2 && extent <= 4 && extent == type.shape.back())
    return fmt::format("{}{}{}", family, extent, *suffix);
  return fmt::format("{}<{}, {}>", family, scalarName(type.scalar), fmt::join(type.shape, ", "));
}

std::string spellType(const ParameterInterface &parameter, const ModuleInterface &module) {
  if (parameter.kind == ParameterInterface::Kind::Residuals)
    return "bytes";
  std::string element = spell(parameter.type, module);
  if (parameter.kind == ParameterInterface::Kind::Value)
    return element;
  if (parameter.kind == ParameterInterface::Kind::Map)
    return (parameter.isMutable ? "mut " : "") + parameter.map.str();
  std::vector<std::string_view> extents;
  for (const ExtentInterface &extent : parameter.extents)
    extents.push_back(spell(extent));
  if (parameter.hasTexels())
    return fmt::format("{}[{}]", parameter.texture.str(element), fmt::join(extents, ", "));
  return fmt::format("{}{}[{}]", parameter.isMutable ? "mut " : "", element, fmt::join(extents, ", "));
}

std::string_view spell(const ExtentInterface &extent) {
  return extent.kind == ExtentInterface::Kind::Any ? std::string_view("_") : extent.text;
}

} // namespace kernelc
