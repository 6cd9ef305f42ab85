/// From Clang's tree of the imported headers to the language's types and constants.
#pragma once

#include "kernelc/Toolchain/HeaderReader.h"

#include "clang/AST/Decl.h"

namespace kernelc {

template <typename Kind>
auto declarationsIn(const clang::DeclContext &scope) {
  using Iterator = clang::DeclContext::specific_decl_iterator<Kind>;
  return llvm::make_range(Iterator(scope.decls_begin()), Iterator(scope.decls_end()));
}

/// The same place, in a file whose lines messages can quote. No place, if it is in none of the headers.
SourceLoc toSourceLoc(clang::SourceLocation loc, const clang::SourceManager &from, SourceManager &sources);

/// The number of the import that brought this place. The main file has a line for each.
std::optional<unsigned> importOf(clang::SourceLocation loc, const clang::SourceManager &sources);

/// The number that a constant starts with, if it is one.
std::optional<HeaderItem::Meaning> numberIn(const clang::VarDecl &constant);

/// Adds the structs, enumerations, typedefs and constants of the user's headers to `items`.
void addDeclarations(clang::ASTContext &context, const HeaderRequest &request, SourceManager &sources,
                     HeaderItems &items);

} // namespace kernelc
