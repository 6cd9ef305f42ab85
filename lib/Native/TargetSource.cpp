#include "TargetSource.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <fmt/format.h>

#include <set>

namespace kernelc::native {
namespace {

constexpr const char *checkingPrelude =
#include "checking.prelude.inc"
    ;
constexpr const char *cpuPrelude =
#include "cpu.prelude.inc"
    ;
constexpr const char *cudaPrelude =
#include "cuda.prelude.inc"
    ;
constexpr const char *valuesPrelude =
#include "values.prelude.inc"
    ;
constexpr const char *arraysPrelude =
#include "arrays.prelude.inc"
    ;

/// Equal for texts that differ only in indentation and blank lines.
std::string withoutLayout(llvm::StringRef text) {
  std::string result;
  for (llvm::StringRef line : llvm::split(text, '\n'))
    result += line.trim().empty() ? "" : line.trim().str() + "\n";
  return result;
}

std::set<std::string> macrosChangedBy(llvm::StringRef text) {
  static const llvm::Regex directive("^#[[:blank:]]*(define|undef)[[:blank:]]+([[:alnum:]_]+)");
  std::set<std::string> names;
  for (llvm::StringRef line : llvm::split(text, '\n'))
    if (llvm::SmallVector<llvm::StringRef> groups; directive.match(line.ltrim(), &groups))
      names.insert(groups.back().str());
  return names;
}

} // namespace

TargetSource::TargetSource(const sema::Module &module, llvm::ArrayRef<const sema::Function *> functions, Target target)
    : target(target) {
  using enum Section::Kind;
  auto present = llvm::filter_to_vector(functions, [&](const auto *each) { return each->sectionFor(Body, target); });
  CppTypes types(module.types);
  for (const sema::Function *function : present)
    for (Section::Kind kind : {Body, Replay, Adjoint})
      if (const Section *section = function->sectionFor(kind, target))
        sections.push_back(writeSectionFunction(*function, *section, types));
  if (sections.empty())
    return;

  SourceLoc first = present.front()->loc;
  add({checkingPrelude, first}, {Use::WhileChecking});
  add(fmt::format("\n// What native code needs, and then that code.\n\n{}{}{}{}",
                  target == Target::Cuda ? cudaPrelude : cpuPrelude, valuesPrelude, arraysPrelude, types.definitions()),
      first);
  addEntries();
  addPreludes(present);
  for (size_t index = 0; index < sections.size(); ++index)
    addSection(index);
}

llvm::StringRef TargetSource::standInForKernels() { return checkingPrelude; }

llvm::StringRef TargetSource::entrySpecifiers() const {
  return target == Target::Cuda ? "static __device__ __forceinline__" : "static inline";
}

void TargetSource::add(Snippet snippet, Role role) {
  pieces.push_back(std::move(snippet));
  roles.push_back(std::move(role));
}

void TargetSource::addEntries() {
  for (const SectionFunction &each : sections)
    add(fmt::format("namespace kernelc {{\nstatic KC_DEVICE {};\n}}\nnamespace kc_entry {{\n{} {} {{\n{}}}\n}}\n\n",
                    each.declaration, entrySpecifiers().str(), each.entryHead, each.entryBody),
        each.function->loc);
}

void TargetSource::addPreludes(llvm::ArrayRef<const sema::Function *> functions) {
  std::set<std::string> seen;
  for (const sema::Function *function : functions) {
    for (const Section &section : function->sections) {
      if (section.kind != Section::Kind::Prelude || section.target.value_or(target) != target ||
          !seen.insert(withoutLayout(section.text)).second)
        continue;
      add({section.text.str(), section.loc, /*isUsers=*/true}, {});
      // A declaration that the prelude leaves unfinished fails here, not in what follows.
      add({"static_assert(true);\n", section.endLoc()}, {Use::WhileChecking});
    }
  }
}

/// No macro hides a parameter, and none that the section defines outlives it.
void TargetSource::addSection(size_t index) {
  const SectionFunction &each = sections[index];
  const Section &section = *each.section;
  std::set<std::string> saved = macrosChangedBy(section.text);
  saved.insert(each.names.begin(), each.names.end());
  saved.erase("defined");
  for (const std::string &name : saved) {
    std::string hide = llvm::is_contained(each.names, name) ? "#undef " + name + "\n" : "";
    add({fmt::format("#pragma push_macro(\"{}\")\n{}", name, hide), section.keywordLoc}, {.macro = name});
  }
  add("namespace kernelc {\nstatic KC_DEVICE " + each.opening, section.keywordLoc);
  add({section.text.str(), section.loc, /*isUsers=*/true}, {.section = index});
  add("}\n}\n}\n", section.endLoc());
  for (const std::string &name : saved)
    add({fmt::format("#undef {0}\n#pragma pop_macro(\"{0}\")\n", name), section.endLoc()}, {.macro = name});
}

const SectionFunction *TargetSource::sectionAt(size_t snippet) const {
  return roles[snippet].section ? &sections[*roles[snippet].section] : nullptr;
}

NativeSource TargetSource::finish(const SnippetReport &report) const {
  NativeSource source;
  source.before = "// The sections of native functions, which are defined at the end.\nnamespace kc_entry {\n";
  for (const SectionFunction &each : sections)
    source.before += fmt::format("{} {};\n", entrySpecifiers().str(), each.entryHead);
  source.before += "}\n\n";

  for (auto [snippet, role, expanded] : llvm::zip(pieces, roles, report.expanded))
    if (role.use == Use::Always && (role.macro.empty() || report.macros.contains(role.macro)))
      source.after += snippet.isUsers ? expanded : snippet.text;
  return source;
}

} // namespace kernelc::native
