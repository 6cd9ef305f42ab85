#include "Declarations.h"

#include "Text.h"
#include "kernelc/Interface/Types.h"

#include <fmt/format.h>

#include <map>

namespace kernelc {
namespace {

std::string scalarType(ScalarKind kind) {
  switch (kind) {
  case ScalarKind::Bool:
    return "bool";
  case ScalarKind::F16:
  case ScalarKind::BF16:
    return "uint16_t";
  case ScalarKind::F32:
    return "float";
  case ScalarKind::F64:
    return "double";
  default:
    return fmt::format("{}int{}_t", scalarName(kind).starts_with('u') ? "u" : "", 8 * scalarSize(kind));
  }
}

/// A vector or matrix is a plain array here: `float position[3]`.
std::string declareField(const ValueType &type, const std::string &name, const CNames &names) {
  if (type.structIndex)
    return names.structs[*type.structIndex].type + " " + name;
  std::string declaration = scalarType(type.scalar) + " " + name;
  for (int64_t extent : type.shape)
    declaration += fmt::format("[{}]", extent);
  return declaration;
}

bool isVectorOrMatrix(const ValueType &type) { return !type.structIndex && !type.shape.empty(); }

/// C cannot pass an array by value, so each gets a struct around it: `kc_vec3_f32`, `kc_mat2x3_f64`.
std::string wrapperType(const ValueType &type) {
  return fmt::format("kc_{}{}_{}", type.shape.size() == 1 ? "vec" : "mat", fmt::join(type.shape, "x"),
                     scalarName(type.scalar));
}

std::string parameterType(const ParameterInterface &parameter, const CNames &names) {
  if (parameter.kind == ParameterInterface::Kind::Array)
    return "kc_array";
  if (parameter.kind == ParameterInterface::Kind::Residuals || parameter.kind == ParameterInterface::Kind::Map)
    return "kc_buffer";
  if (parameter.hasTexels())
    return parameter.isMutable ? "kc_texture *" : "const kc_texture *";
  if (parameter.type.structIndex)
    return names.structs[*parameter.type.structIndex].type;
  return isVectorOrMatrix(parameter.type) ? wrapperType(parameter.type) : scalarType(parameter.type.scalar);
}

/// Each is guarded, since other modules' headers define the same ones.
std::string declareWrappers(const ModuleInterface &module, const CNames &names) {
  std::map<std::string, const ValueType *> wrappers;
  for (const KernelInterface &kernel : module.kernels)
    for (const ParameterInterface &parameter : kernel.parameters)
      if (parameter.kind == ParameterInterface::Kind::Value && isVectorOrMatrix(parameter.type))
        wrappers.emplace(wrapperType(parameter.type), &parameter.type);

  std::string text;
  for (const auto &[name, type] : wrappers)
    text += fmt::format("#ifndef KC_HAVE_{0}\n#define KC_HAVE_{0}\ntypedef struct {0} {{\n  {1};\n}} {0};\n#endif\n\n",
                        name, declareField(*type, "v", names));
  return text;
}

/// C99 has no static assertion, but it refuses an array of negative size.
std::string assertLayout(const StructInterface &structure, const CNames::Struct &chosen) {
  std::string condition = fmt::format("sizeof({}) == {}", chosen.type, structure.size);
  for (auto [field, name] : llvm::zip_equal(structure.fields, chosen.fields))
    condition += fmt::format(" &&\n    offsetof({}, {}) == {}", chosen.type, name, field.offset);
  return fmt::format("typedef char {}[\n    {} ? 1 : -1];\n", chosen.layoutAssertion, condition);
}

/// The strictest alignment that a field's offset allows puts it at that offset. A half float of C is passed as a float.
std::string declareStandIn(const StructInterface &structure, const CNames::Struct &chosen, const CNames &names) {
  std::string fields;
  for (auto [field, name] : llvm::zip_equal(structure.fields, chosen.fields)) {
    std::string declaration = declareField(field.type, name, names);
    if (!field.type.structIndex && llvm::is_contained({ScalarKind::F16, ScalarKind::BF16}, field.type.scalar))
      declaration.replace(0, declaration.find(' '), "_Float16");
    fields += fmt::format("  alignas({}) {};\n", llvm::MinAlign(field.offset, structure.alignment), declaration);
  }
  return fmt::format("struct {} {{\n{}}};\n{}\n", chosen.type, fields, assertLayout(structure, chosen));
}

std::string declareStruct(const StructInterface &structure, const CNames::Struct &chosen, const CNames &names) {
  using enum CNames::Struct::Form;
  if (chosen.form == StandIn)
    return declareStandIn(structure, chosen, names);
  if (chosen.form != Own)
    return chosen.form == Included ? assertLayout(structure, chosen) + "\n" : "";
  std::string fields;
  for (auto [field, name] : llvm::zip_equal(structure.fields, chosen.fields))
    fields += fmt::format("{}  {};\n", docComment(field.doc, "  "), declareField(field.type, name, names));
  return fmt::format("{0}typedef struct {1} {{\n{2}}} {1};\n{3}\n", docComment(structure.doc), chosen.type, fields,
                     assertLayout(structure, chosen));
}

/// The stream, and the kernel's first `count` parameters.
std::string declareParameters(const KernelInterface &kernel, const CNames::Kernel &chosen, const CNames &names,
                              size_t count) {
  std::string text = "kc_stream *" + chosen.stream;
  for (size_t index = 0; index < count; ++index) {
    std::string type = parameterType(kernel.parameters[index], names);
    text += fmt::format(", {}{}{}", type, type.ends_with('*') ? "" : " ", chosen.parameters[index]);
  }
  return text;
}

} // namespace

std::string declareTypes(const ModuleInterface &module, const CNames &names) {
  std::string text = declareWrappers(module, names);
  for (auto [structure, chosen] : llvm::zip_equal(module.structs, names.structs))
    text += declareStruct(structure, chosen, names);
  return text;
}

std::string launcherPrototype(const KernelInterface &kernel, const CNames::Kernel &chosen, const CNames &names) {
  return fmt::format("kc_status {}({})", chosen.launcher,
                     declareParameters(kernel, chosen, names, kernel.parameters.size()));
}

std::string residualBytesPrototype(const KernelInterface &record, const CNames::Kernel &chosen, const CNames &names) {
  return fmt::format("kc_status {}({}, size_t *{})", chosen.residualBytes,
                     declareParameters(record, chosen, names, record.parameters.size() - 1), chosen.bytes);
}

std::string accessorPrototype(const std::string &accessor) {
  return fmt::format("kc_status {}(kc_stream *stream, kc_buffer *result)", accessor);
}

std::string loadPrototype(const CNames &names) { return fmt::format("kc_status {}(kc_stream *stream)", names.load); }

std::string moduleInfoPrototype(const CNames &names) {
  return fmt::format("const struct kc_module_info *{}(void)", names.moduleInfo);
}

} // namespace kernelc
