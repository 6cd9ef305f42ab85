// `name<…>(` is a generic call if only types and arithmetic stand between the brackets. Trying to parse them at each
// `<` could take quadratic time or worse, so one pass over the tokens matches the brackets beforehand.

#include "Parser.h"

namespace kernelc::syntax {

static bool mayStandInGenericArguments(TokenKind kind) {
  using enum TokenKind;
  return llvm::is_contained({Identifier, Integer, Mut, Comma, Plus, Minus, Star, Slash, Percent, ShiftLeft}, kind);
}

llvm::BitVector findGenericBrackets(llvm::ArrayRef<Token> tokens) {
  using enum TokenKind;
  llvm::BitVector result(tokens.size());
  // The `<` and `(` that are open, back to the last token that rules generic arguments out.
  std::vector<size_t> open;
  auto innermostIs = [&](TokenKind kind) { return !open.empty() && tokens[open.back()].kind == kind; };

  for (size_t index = 1; index + 1 < tokens.size(); ++index) {
    TokenKind kind = tokens[index].kind;
    bool followsName = tokens[index - 1].kind == Identifier;
    if ((kind == Less && followsName) || (kind == LeftParen && !followsName)) {
      open.push_back(index);
    } else if (kind == RightParen && innermostIs(LeftParen)) {
      open.pop_back();
    } else if (kind == Greater && innermostIs(Less)) {
      result[open.back()] = tokens[index + 1].kind == LeftParen;
      open.pop_back();
      if (!llvm::is_contained({Comma, Greater}, tokens[index + 1].kind))
        open.clear();
    } else if (!mayStandInGenericArguments(kind) && kind != Greater) {
      open.clear();
    }
  }
  return result;
}

} // namespace kernelc::syntax
