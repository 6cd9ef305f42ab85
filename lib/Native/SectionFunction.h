/// The two C++ functions of one section: the one around the user's text, and the entry that kernels call.
///
/// An entry takes scalars, as `machine.call` describes, and builds from them what the section sees.
#pragma once

#include "CppTypes.h"
#include "kernelc/Sema/Tree.h"

namespace kernelc::native {

struct SectionFunction {
  const sema::Function *function = nullptr;
  const Section *section = nullptr;
  /// Uses no type but the built-in ones.
  std::string entryHead;
  std::string entryBody;
  /// Of the function around the user's text. Its `opening` ends with two open braces.
  std::string declaration;
  std::string opening;
  /// The names that `opening` declares.
  std::vector<std::string> names;
};

SectionFunction writeSectionFunction(const sema::Function &function, const Section &section, CppTypes &types);

} // namespace kernelc::native
