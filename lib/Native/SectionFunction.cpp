#include "SectionFunction.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/format.h>

namespace kernelc::native {
namespace {

class SectionWriter {
public:
  SectionWriter(const sema::Function &function, const Section &section, CppTypes &types)
      : function(function), isAdjoint(section.kind == Section::Kind::Adjoint), types(types) {
    result.function = &function;
    result.section = &section;
    for (const sema::Parameter &parameter : function.parameters) {
      takenNames.push_back(parameter.variable->name);
      for (const sema::Parameter::Extent &extent : parameter.extents)
        if (extent.binds)
          takenNames.push_back(extent.binds->name);
    }
  }

  SectionFunction write() {
    for (const sema::Parameter &parameter : function.parameters) {
      subject = parameter.variable->name;
      parameter.variable->type->isArray() ? passArray(*parameter.variable) : passValue(*parameter.variable);
    }
    subject = isAdjoint ? "gradient" : "result";
    if (isAdjoint && function.result->hasFloat())
      passSeed();

    std::string entry = function.entryName(result.section->kind);
    std::string returned = isAdjoint ? "void" : types.spell(function.result);
    std::string call = fmt::format("kernelc::kc_{}({})", entry, llvm::join(arguments, ", "));
    line(returned == "void" ? call + ";" : "const auto result = " + call + ";");
    if (!isAdjoint)
      returnValue(function.result, "result");
    for (const auto &[type, variable] : valueGradients)
      returnGradient(type, variable);

    result.entryHead = fmt::format("void {}({})", entry, llvm::join(flatParameters, ", "));
    result.declaration = fmt::format("{} kc_{}({})", returned, entry, llvm::join(parameterTypes, ", "));
    result.opening = fmt::format("{} kc_{}({}) {{\n", returned, entry, llvm::join(parameters, ", "));
    result.opening += declareGenerics() + declareExtents() + "{\n";
    return std::move(result);
  }

private:
  void line(const std::string &text) { result.entryBody += "  " + text + "\n"; }

  std::string takeFlat(llvm::StringRef type, bool isResult = false) {
    std::string name = fmt::format("{}{}_{}", isResult ? "out" : "in", flatParameters.size(), subject.str());
    flatParameters.push_back(fmt::format("{} {}{}", type.str(), isResult ? "&" : "", name));
    return name;
  }

  std::string takeLongs(unsigned count) {
    std::vector<std::string> names(count);
    for (std::string &name : names)
      name = takeFlat("long");
    return llvm::join(names, ", ");
  }

  /// Adds a parameter to the section, and a variable for it to the entry. Returns the variable.
  std::string pass(const std::string &type, const std::string &name, const std::string &initializer = "",
                   bool byReference = false) {
    arguments.push_back("argument" + std::to_string(arguments.size()));
    line(fmt::format("{} {}{{{}}};", type, arguments.back(), initializer));
    parameterTypes.push_back(type + (byReference ? " &" : " "));
    parameters.push_back(parameterTypes.back() + name);
    result.names.push_back(name);
    return arguments.back();
  }

  void passValue(const sema::Variable &variable) {
    std::string value = pass(types.spell(variable.type), cppName(variable.name, takenNames));
    types.forEachScalar(variable.type, value, [&](ScalarKind kind, const std::string &scalar) {
      line(fmt::format("{}{} = {};", scalar, isHalf(kind) ? ".bits" : "", takeFlat(flatType(kind))));
    });
    if (isAdjoint && variable.type->hasFloat())
      valueGradients.emplace_back(variable.type, pass(types.spellGradient(variable.type), "adj_" + variable.name.str(),
                                                      "", /*byReference=*/true));
  }

  void passArray(const sema::Variable &variable) {
    sema::Type type = variable.type;
    unsigned componentAxes = type->element->rank();
    std::string address = takeFlat("long");
    std::string shape = takeLongs(type->rank());
    takeLongs(componentAxes);
    auto initializer = [&] {
      return fmt::format("{{(char *){}, {{{}}}, {{{}}}}}", address, shape, takeLongs(type->rank() + componentAxes));
    };
    pass(types.spell(type), cppName(variable.name, takenNames), initializer());
    if (!isAdjoint)
      return;
    address = takeFlat("long");
    std::string gradient = initializer();
    if (type->hasFloat())
      pass(types.spellGradient(type), "adj_" + variable.name.str(), gradient);
  }

  static llvm::StringRef flatGradientType(ScalarKind kind) { return flatType(isHalf(kind) ? ScalarKind::F32 : kind); }

  void passSeed() {
    std::string seed = pass(types.spellGradient(function.result), "adj_ret");
    types.forEachScalar(function.result, seed, [&](ScalarKind kind, const std::string &scalar) {
      if (sema::isFloat(kind))
        line(fmt::format("{} = {};", scalar, takeFlat(flatGradientType(kind))));
    });
  }

  void returnValue(sema::Type type, const std::string &value) {
    types.forEachScalar(type, value, [&](ScalarKind kind, const std::string &scalar) {
      line(fmt::format("{} = {}{};", takeFlat(flatType(kind), /*isResult=*/true), scalar, isHalf(kind) ? ".bits" : ""));
    });
  }

  void returnGradient(sema::Type type, const std::string &value) {
    types.forEachScalar(type, value, [&](ScalarKind kind, const std::string &scalar) {
      if (sema::isFloat(kind))
        line(fmt::format("{} = {};", takeFlat(flatGradientType(kind), /*isResult=*/true), scalar));
    });
  }

  /// Nothing where a parameter or a gradient has the name.
  std::string declare(llvm::StringRef name, const std::string &specifiers, const std::string &value) {
    std::string spelled = cppName(name, takenNames);
    if (llvm::is_contained(result.names, spelled))
      return "";
    result.names.push_back(spelled);
    return fmt::format("  {} {} = {};\n", specifiers, spelled, value);
  }

  std::string declareGenerics() {
    std::string text;
    for (auto [name, type, size] : function.generics)
      text += type ? declare(name, "using", types.spell(type))
                   : declare(name, "[[maybe_unused]] constexpr auto", std::to_string(size));
    return text;
  }

  std::string declareExtents() {
    std::string text;
    for (const sema::Parameter &parameter : function.parameters)
      for (auto [axis, extent] : llvm::enumerate(parameter.extents))
        if (extent.binds)
          text += declare(extent.binds->name, "[[maybe_unused]] const " + types.spell(function.indexType),
                          fmt::format("{}.shape[{}]", cppName(parameter.variable->name, takenNames), axis));
    return text;
  }

  const sema::Function &function;
  bool isAdjoint;
  CppTypes &types;
  SectionFunction result;
  /// What the next parameters of the entry are named after.
  llvm::StringRef subject;
  llvm::SmallVector<llvm::StringRef> takenNames;
  std::vector<std::string> flatParameters;
  std::vector<std::string> parameterTypes;
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  /// Each with the entry's variable for it.
  std::vector<std::pair<sema::Type, std::string>> valueGradients;
};

} // namespace

SectionFunction writeSectionFunction(const sema::Function &function, const Section &section, CppTypes &types) {
  return SectionWriter(function, section, types).write();
}

} // namespace kernelc::native
