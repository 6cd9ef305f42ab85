/// Clang's LibTooling, on C++ that is partly the user's: finds its errors, its headers, and what needs a CUDA block.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"
#include "kernelc/Support/Diagnostics.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>

namespace kernelc {

/// A part of a source file.
struct Snippet {
  std::string text;
  /// Where the user's text starts; for generated text, what its errors are blamed on.
  SourceLoc loc = {};
  bool isUsers = false;
};

struct SnippetOptions {
  /// 90 for sm_90; none for the CPU.
  std::optional<unsigned> cudaArch;
  /// Searched after the folder of the snippet's own file.
  llvm::ArrayRef<std::string> includeDirs;
};

struct SnippetMessage {
  SourcePosition position;
  std::string text;
};

struct SnippetError : SnippetMessage {
  std::vector<SnippetMessage> notes = {};
  /// Whether it is an error even if another compiler accepts the code.
  bool isCertain = false;
};

struct SnippetReport {
  std::vector<SnippetError> errors;
  /// The text of each of the user's snippets, with `#line` and with the user's headers in place of their `#include`.
  std::vector<std::string> expanded;
  /// The path and the contents of each of those headers.
  std::map<std::string, std::string> headers;
  /// The names that have been macros at some point.
  llvm::StringSet<> macros;
  /// By the index of a snippet that is a function's body: its first use of shared memory, a barrier or a shuffle.
  std::map<size_t, SnippetMessage> blockFeatures;
};

SnippetReport checkSnippets(llvm::ArrayRef<Snippet> snippets, const SnippetOptions &options);

bool isCppKeyword(llvm::StringRef name);

} // namespace kernelc
