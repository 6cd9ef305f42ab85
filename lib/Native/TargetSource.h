/// All native code for one target: laid out as snippets for Clang to check, and then as the text to compile.
#pragma once

#include "SectionFunction.h"
#include "kernelc/Native/NativeCode.h"
#include "kernelc/Toolchain/SnippetChecker.h"

namespace kernelc::native {

class TargetSource {
public:
  /// Takes those of `functions` that have a body for the target.
  TargetSource(const sema::Module &module, llvm::ArrayRef<const sema::Function *> functions, Target target);

  bool empty() const { return sections.empty(); }
  llvm::ArrayRef<Snippet> snippets() const { return pieces; }
  /// Null unless this snippet is a body, a replay or an adjoint.
  const SectionFunction *sectionAt(size_t snippet) const;

  NativeSource finish(const SnippetReport &report) const;
  /// What the finished source needs to compile with no kernels.
  static llvm::StringRef standInForKernels();

private:
  enum class Use : uint8_t { Always, WhileChecking };

  /// What a snippet is for.
  struct Role {
    Use use = Use::Always;
    /// If set, the snippet is needed only if a macro has this name.
    std::string macro = {};
    std::optional<size_t> section = {};
  };

  void add(Snippet snippet, Role role);
  void add(std::string text, SourceLoc loc = {}) { add({std::move(text), loc}, {}); }
  void addEntries();
  void addPreludes(llvm::ArrayRef<const sema::Function *> functions);
  void addSection(size_t index);
  llvm::StringRef entrySpecifiers() const;

  Target target;
  std::vector<SectionFunction> sections;
  std::vector<Snippet> pieces;
  std::vector<Role> roles;
};

} // namespace kernelc::native
