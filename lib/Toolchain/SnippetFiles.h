/// The files in which Clang sees snippets, and the way back from its locations to the user's.
///
/// Each of the user's snippets is a file of its own, which seems to lie beside its `.kc` file. So an open comment or
/// `#if` ends with the snippet, and an `#include` is sought in the right folder.
#pragma once

#include "kernelc/Toolchain/SnippetChecker.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PPCallbacks.h"

namespace kernelc {

class SnippetFiles {
public:
  explicit SnippetFiles(llvm::ArrayRef<Snippet> snippets);

  const std::string &mainText() const { return main; }
  void addTo(clang::CompilerInstance &compiler) const;
  /// Call this before the preprocessor starts, and the functions below only after it.
  void watch(clang::Preprocessor &preprocessor);

  /// Whether it is one of the user's snippets or headers.
  bool isUsers(clang::FileID file) const { return inclusions.contains(file); }
  /// The user's snippet that holds or includes this location.
  std::optional<size_t> snippetOf(clang::SourceLocation loc) const;
  /// Only for the user's snippets and headers.
  std::optional<SourcePosition> userPosition(clang::SourceLocation loc) const;
  /// A position in a `.kc` file: the location itself, the `#include` that leads to it, or what generated text is for.
  SourcePosition blame(clang::SourceLocation loc) const;
  /// Fills in `expanded` and `headers`.
  void expand(SnippetReport &report) const;

private:
  class Watcher;

  /// An `#include` of one of the user's headers.
  struct Inclusion {
    unsigned begin = 0;
    unsigned end = 0;
    /// Invalid where a guard kept the header out.
    clang::FileID file = {};
  };

  std::string pathOf(size_t snippet) const;
  std::string nameOf(clang::FileID file) const;
  std::string expand(clang::FileID file, SnippetReport &report) const;

  llvm::ArrayRef<Snippet> snippets;
  std::string main;
  /// Where each snippet, or its `#include`, starts in `main`.
  std::vector<size_t> starts;
  const clang::SourceManager *sources = nullptr;
  std::map<clang::FileID, size_t> snippetFiles;
  /// Has an entry for each of the user's snippets and headers.
  std::map<clang::FileID, std::vector<Inclusion>> inclusions;
};

} // namespace kernelc
