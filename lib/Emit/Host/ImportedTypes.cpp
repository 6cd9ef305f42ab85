#include "ImportedTypes.h"

#include "kernelc/Support/DiagnosticKinds.h"

#include <fmt/format.h>

namespace kernelc {

using Form = CNames::Struct::Form;

/// A prototype may take an incomplete struct, if there is a tag to declare. A field cannot be one.
static bool needsDefinitions(const ModuleInterface &module, llvm::ArrayRef<const HeaderStruct *> origins) {
  auto originOf = [&](const ValueType &type) { return type.structIndex ? origins[*type.structIndex] : nullptr; };
  for (auto [structure, origin] : llvm::zip_equal(module.structs, origins))
    for (const FieldInterface &field : structure.fields)
      if (!origin && originOf(field.type))
        return true;
  for (const KernelInterface &kernel : module.kernels)
    for (const ParameterInterface &parameter : kernel.parameters)
      if (const HeaderStruct *origin = originOf(parameter.type))
        if (parameter.kind == ParameterInterface::Kind::Value && !origin->hasTag())
          return true;
  return false;
}

bool reuseImportedTypes(const ModuleInterface &module, const HeaderItems &imported, CNames &names,
                        DiagnosticEngine &diagnostics) {
  llvm::StringMap<const HeaderStruct *> byName;
  for (const HeaderStruct &structure : imported.structs)
    byName[structure.name] = &structure;
  std::vector<const HeaderStruct *> origins;
  for (const StructInterface &structure : module.structs)
    origins.push_back(byName.lookup(structure.name));
  if (llvm::all_of(origins, [](const HeaderStruct *origin) { return !origin; }))
    return true;

  // The application may include a header with no guard itself, so such a one is left out where that is possible.
  bool includesAll = needsDefinitions(module, origins);
  std::vector<bool> isIncluded;
  for (const ImportedHeader &header : imported.headers) {
    bool isOwnName = header.spelling == names.module + ".h";
    if (includesAll && isOwnName) {
      diagnostics.emit(header.loc, diag::HeaderNameClash, header.spelling);
      return false;
    }
    isIncluded.push_back(includesAll || (header.isGuarded && !isOwnName));
    if (isIncluded.back())
      names.includes.push_back(header.spelling);
  }

  for (auto [origin, chosen] : llvm::zip_equal(origins, names.structs)) {
    if (!origin)
      continue;
    chosen.standIn = std::exchange(chosen.type, origin->cType);
    for (auto [field, name] : llvm::zip_equal(origin->fields, chosen.fields))
      name = field.name;
    bool isDefined = isIncluded[origin->header] && !origin->cType.empty() && !origin->isNested;
    chosen.form = isDefined ? Form::Included : Form::Incomplete;
  }
  return true;
}

std::string introduceImportedTypes(const CNames &names) {
  std::string text;
  for (const std::string &header : names.includes)
    text += fmt::format("#include \"{}\"\n", header);
  for (const CNames::Struct &structure : names.structs)
    if (structure.form == Form::Incomplete && structure.type.starts_with("struct "))
      text += structure.type + ";\n";
  return text.empty() ? text : text + "\n";
}

CNames withStandIns(CNames names) {
  for (CNames::Struct &structure : names.structs) {
    if (structure.form == Form::Own)
      continue;
    structure.form = Form::StandIn;
    structure.type = structure.standIn;
    for (auto [index, name] : llvm::enumerate(structure.fields))
      name = fmt::format("field{}", index);
  }
  return names;
}

} // namespace kernelc
