#include "CppTypes.h"

#include "kernelc/Toolchain/SnippetChecker.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Regex.h"

#include <fmt/format.h>

namespace kernelc::native {

static std::string renamed(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> others) {
  std::string result = name.str() + "_";
  while (llvm::is_contained(others, result))
    result += "_";
  return result;
}

std::string cppName(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> others) {
  return isCppKeyword(name) ? renamed(name, others) : name.str();
}

llvm::StringRef flatType(ScalarKind kind) {
  if (sema::isFloat(kind))
    return isHalf(kind) ? "unsigned short" : kind == ScalarKind::F32 ? "float" : "double";
  constexpr const char *integers[] = {"signed char", "short", "int", "long"};
  return kind == ScalarKind::Bool ? "bool" : integers[llvm::Log2_64(sema::byteSize(kind))];
}

static std::string spellNumeric(ScalarKind kind, llvm::ArrayRef<int64_t> shape) {
  if (!shape.empty())
    return fmt::format("kc_native::vec<{}, {}>", spellNumeric(kind, shape.drop_front()), shape.front());
  if (sema::isInteger(kind))
    return fmt::format("{}int{}_t", sema::isSigned(kind) ? "" : "u", sema::bitWidth(kind));
  return isHalf(kind) ? "kc_native::" + sema::nameOf(kind).str() : flatType(kind).str();
}

CppTypes::CppTypes(const sema::TypeTable &types)
    : structNames(llvm::map_range(types.structs(), [](sema::Type type) { return type->name; })) {}

std::string CppTypes::spell(sema::Type type) {
  if (type->isNothing())
    return "void";
  if (type->isArray())
    return fmt::format("kc_native::array<{}{}, {}>", type->isMutable ? "" : "const ", spell(type->element),
                       type->rank());
  return type->isNumeric() ? spellNumeric(type->scalar, type->shape) : spellAggregate(type);
}

std::string CppTypes::spellGradient(sema::Type type) {
  if (!type->isArray())
    return type->isNumeric() && isHalf(type->scalar) ? spellNumeric(ScalarKind::F32, type->shape) : spell(type);
  defineGradientPlace(type->element);
  return fmt::format("kc_native::gradient<{}, {}>", spellGradient(type->element), type->rank());
}

std::string CppTypes::memberName(sema::Type aggregate, size_t index) {
  if (aggregate->isTuple())
    return "_" + std::to_string(index);
  llvm::StringRef name = aggregate->members[index].name;
  if (!isCppKeyword(name))
    return name.str();
  return renamed(name, llvm::map_to_vector(aggregate->members, [](const sema::Member &field) { return field.name; }));
}

std::string CppTypes::spellAggregate(sema::Type type) {
  if (auto known = aggregates.find(type); known != aggregates.end())
    return known->second;
  std::string fields;
  for (auto [index, member] : llvm::enumerate(type->members)) {
    // A C header may have aligned a field further than its type asks.
    auto alignment = static_cast<int64_t>(llvm::MinAlign(member.byteOffset, type->alignment));
    std::string prefix = alignment > member.type->alignment ? fmt::format("alignas({}) ", alignment) : "";
    fields += fmt::format("  {}{} {};\n", prefix, spell(member.type), memberName(type, index));
  }

  static const llvm::Regex builtInType("^((vec|mat)([234][di]?)?|b?f16)$");
  std::string name = type->isTuple()                 ? "kc_tuple" + std::to_string(aggregates.size())
                     : builtInType.match(type->name) ? renamed(type->name, structNames)
                                                     : cppName(type->name, structNames);
  text += fmt::format("namespace kernelc {{\nstruct {} {{\n{}}};\n}}\n\n", name, fields);
  return aggregates[type] = "kernelc::" + name;
}

void CppTypes::defineGradientPlace(sema::Type type) {
  if (!type->isStruct() || !gradientPlaces.insert(type).second)
    return;
  std::string fields, reads, binds, updates;
  for (auto [index, member] : llvm::enumerate(type->members)) {
    if (!member.type->hasFloat())
      continue;
    defineGradientPlace(member.type);
    std::string name = memberName(type, index);
    fields += fmt::format("  kc_native::place<{}, true> {};\n", spell(member.type), name);
    reads += fmt::format("    kc_value.{0} = this->{0};\n", name);
    binds += fmt::format("    this->{}.kc_bind(kc_native::advance<true>(kc_at, {}));\n", name, member.byteOffset);
    updates += fmt::format("    this->{0}.template kc_update<KcOp, KcReachesMemory>(kc_value.{0});\n", name);
  }
  std::string whole = spell(type);
  text += fmt::format(R"(namespace kc_native {{
template <> struct place<{0}, true> {{
{1}
  template <char KcOp, bool KcReachesMemory> KC_DEVICE void kc_update(const {0} &kc_value) {{
{4}  }}
  KC_DEVICE void kc_bind(char *kc_at, int64_t = 0, int64_t = 0) {{
{3}  }}
  KC_DEVICE operator {0}() const {{
    {0} kc_value{{}};
{2}    return kc_value;
  }}
  KC_PLACE({0})
}};
}}

)",
                      whole, fields, reads, binds, updates);
}

void CppTypes::forEachScalar(sema::Type type, const std::string &value,
                             llvm::function_ref<void(ScalarKind, const std::string &)> visit) const {
  for (auto [index, member] : llvm::enumerate(type->members))
    forEachScalar(member.type, value + "." + memberName(type, index), visit);
  for (unsigned index = 0; type->isNumeric() && index < type->scalarCount(); ++index) {
    int64_t columns = type->isMatrix() ? type->shape.back() : type->scalarCount();
    std::string row = type->isMatrix() ? fmt::format("{}[{}]", value, index / columns) : value;
    visit(type->scalar, type->isScalar() ? value : fmt::format("{}[{}]", row, index % columns));
  }
}

} // namespace kernelc::native
