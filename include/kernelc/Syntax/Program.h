/// From text to trees: one file, or a file with all that it imports.
#pragma once

#include "kernelc/Syntax/Tree.h"

namespace kernelc::syntax {

/// Recovers from syntax errors, leaving out what it could not parse. Returns null for a file that is not text.
std::unique_ptr<Tree> parseFile(const SourceFile &file, DiagnosticEngine &diagnostics);

/// `NAME=VALUE`, from the command line.
struct Override {
  Identifier name;
  /// A value or a type.
  const Expr *value;
  std::unique_ptr<Tree> tree;
};

std::optional<Override> parseOverride(const SourceFile &file, DiagnosticEngine &diagnostics);

/// An import of a C header, which the loader finds but does not read.
struct FoundHeader : Import {
  /// From the main file's folder, or from an `-I` folder.
  std::string spelling;
};

struct Program {
  /// The main file first, then each import once.
  std::vector<std::unique_ptr<Tree>> trees;
  /// One for each tree.
  std::vector<std::string> paths;
  std::vector<FoundHeader> headers;
  std::vector<Override> overrides;
};

/// Returns nothing if a file or an override is missing altogether, since what it defines would be missed at every use.
std::optional<Program> loadProgram(llvm::StringRef path, llvm::ArrayRef<std::string> includeDirs,
                                   llvm::ArrayRef<std::string> defines, DiagnosticEngine &diagnostics);

} // namespace kernelc::syntax
