/// Tokens, and the lexer that makes them.
#pragma once

#include "kernelc/Support/Diagnostics.h"

#include "llvm/ADT/DenseMap.h"

#include <optional>

namespace kernelc::syntax {

enum class TokenKind : uint8_t {
  End,
  /// Text that the lexer has already complained of.
  Error,
  Identifier,
  Integer,
  Float,
  String,
  /// `"""…"""`.
  RawString,
#define TOKEN(name, spelling) name,
#include "kernelc/Syntax/TokenKinds.def"
};

/// Empty for the kinds whose text varies.
llvm::StringRef spelling(TokenKind kind);

struct Token {
  SourceLoc loc;
  uint32_t length = 0;
  TokenKind kind = TokenKind::End;

  llvm::StringRef text() const { return loc.file->text().substr(loc.offset, length); }
  /// Whether `next` follows with nothing in between.
  bool touches(const Token &next) const { return loc.offset + length == next.loc.offset; }
};

struct TokenList {
  /// Ends with an `End`. Every `>` is a token of its own, since only the parser can tell `>>` from two brackets.
  std::vector<Token> tokens;
  /// The `///` lines before a token, by its index.
  llvm::DenseMap<unsigned, std::string> docs;
};

/// Returns nothing for a file that is not text.
std::optional<TokenList> tokenize(const SourceFile &file, DiagnosticEngine &diagnostics);

/// The text that a `String` token stands for.
std::string unescape(const Token &string);

} // namespace kernelc::syntax
