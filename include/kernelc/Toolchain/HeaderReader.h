/// Clang's LibTooling, on the C headers that a program imports.
#pragma once

#include "kernelc/Interface/HeaderItems.h"
#include "kernelc/Support/Diagnostics.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace kernelc {

struct HeaderRequest {
  /// They are read as one C file that includes each in turn.
  std::vector<ImportedHeader> headers;
  llvm::ArrayRef<std::string> includeDirs;
  /// Every name that is written in the program. Other macros are not expanded.
  llvm::StringSet<> mentioned = {};
  /// The names of the program's own items.
  llvm::StringSet<> declared = {};
};

/// Returns nothing if, and only if, it reported an error in a header.
std::optional<HeaderItems> readHeaders(const HeaderRequest &request, DiagnosticEngine &diagnostics);

} // namespace kernelc
