/// The C++ of a module's native functions, checked and ready to stand around the generated source.
#pragma once

#include "kernelc/Interface/Targets.h"
#include "kernelc/Sema/Tree.h"

namespace kernelc {

/// Kernels call the entries that come `before` them. All that the user wrote comes `after`, where none of its macros
/// and names can reach generated code. Both are empty in a module without native functions.
struct NativeSource {
  std::string before;
  std::string after;

  std::string around(const std::string &generated) const { return before + generated + after; }
};

struct NativeCode {
  NativeSource cpu;
  NativeSource cuda;
  /// The user's headers, whose text is part of the sources.
  std::vector<std::string> filesRead;
};

/// Reports the errors in sections. `files` are the `.kc` files, each before those that it imports.
NativeCode buildNativeCode(const sema::Module &module, llvm::ArrayRef<std::string> files, const Targets &targets,
                           llvm::ArrayRef<std::string> includeDirs, DiagnosticEngine &diagnostics);

} // namespace kernelc
