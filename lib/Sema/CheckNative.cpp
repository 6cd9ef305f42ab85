// What can be said of `native fn` and `@block` without reading C++.

#include "Checker.h"

#include <set>

namespace kernelc::sema {

void Checker::checkNative(const syntax::Function &definition) {
  function->isNative = true;
  function->sections = definition.sections;
  if (function->result->isArray())
    report(definition.result->loc(), diag::NativeReturnsArray);
  for (const Parameter &parameter : function->parameters)
    if (Type type = parameter.variable->type; type->map || type->texture)
      report(parameter.variable->loc, diag::NativeParameter, type);
  if (!function->hasSection(Section::Kind::Body))
    report(function->loc, diag::MissingBody, function->name);

  std::set<std::pair<Section::Kind, std::optional<Target>>> seen;
  for (const Section &section : definition.sections)
    if (section.kind != Section::Kind::Prelude && !seen.emplace(section.kind, section.target).second)
      report(section.keywordLoc, diag::ArgumentRepeated, Section::keywordOf(section.kind));
  if (function->hasSection(Section::Kind::Adjoint))
    checkNativeGradientNames();
}

void Checker::checkNativeGradientNames() {
  for (const Parameter &parameter : function->parameters) {
    const Variable &variable = *parameter.variable;
    if (!variable.type->hasFloat())
      continue;
    checkShadowNameIsFree("adj_", variable.name);
    if (variable.name == "ret" && function->result->hasFloat())
      report(variable.loc, diag::DerivativeNameClash, "adj_ret", "the result");
  }
  if (function->result->hasFloat())
    checkShadowNameIsFree("adj_", "ret");
}

void Checker::checkPinnedBlock(Kernel &kernel, const syntax::Expr &size) {
  std::optional<int64_t> threads = requireSize(size);
  if (!threads)
    return;
  if (*threads < 1 || *threads > limits::blockThreads)
    report(size.loc(), diag::BadBlockSize, limits::blockThreads, *threads);
  else if (kernel.grid.size() != 1 ||
           (!kernel.grid.front().begin->type->isError() && knownInteger(kernel.grid.front().begin) != 0))
    report(kernel.grid.empty() ? kernel.loc : kernel.grid.back().index->loc, diag::BadBlockGrid);
  else
    kernel.block = static_cast<unsigned>(*threads);
}

} // namespace kernelc::sema
