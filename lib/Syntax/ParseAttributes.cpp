// The `@` attributes of a kernel.

#include "Parser.h"
#include "kernelc/Support/Suggestion.h"

#include "llvm/ADT/StringSwitch.h"

namespace kernelc::syntax {

KernelAttributes Parser::parseAttributes() {
  KernelAttributes attributes;
  while (at(TokenKind::At)) {
    SourceLoc loc = take().loc;
    parseAttribute({expectName().text, loc}, attributes);
  }
  return attributes;
}

void Parser::parseAttribute(Identifier name, KernelAttributes &attributes) {
  bool *flag = llvm::StringSwitch<bool *>(name.text)
                   .Case("fastmath", &attributes.fastmath)
                   .Case("unchecked", &attributes.unchecked)
                   .Case("index64", &attributes.index64)
                   .Default(nullptr);
  const Expr **size = llvm::StringSwitch<const Expr **>(name.text)
                          .Case("block", &attributes.block)
                          .Case("warps", &attributes.warps)
                          .Case("stages", &attributes.stages)
                          .Default(nullptr);
  auto setOnce = [&](auto &attribute, auto value) {
    if (std::exchange(attribute, std::move(value)))
      diagnostics.emit(name.loc, diag::ArgumentRepeated, ("@" + name.text).str());
  };
  if (flag) {
    *flag = true;
  } else if (name.text == "grad" || name.text == "jvp") {
    setOnce(name.text == "grad" ? attributes.grad : attributes.jvp, parseDerivativeRequest());
  } else if (size) {
    expect(TokenKind::LeftParen);
    setOnce(*size, parseExpr());
    accept(TokenKind::Comma);
    expect(TokenKind::RightParen);
  } else {
    constexpr llvm::StringRef known[] = {"fastmath", "unchecked", "index64", "grad", "jvp", "block", "warps", "stages"};
    if (!failed)
      diagnostics.emit(name.loc, Suggesting(diag::UnknownAttribute, closestName(name.text, known)), name.text);
    if (at(TokenKind::LeftParen))
      parseArguments();
  }
}

DerivativeRequest Parser::parseDerivativeRequest() {
  DerivativeRequest request;
  if (!at(TokenKind::LeftParen))
    return request;
  if (peek(1).kind == TokenKind::RightParen)
    diagnostics.emit(peek().loc, diag::EmptyParentheses);
  parseList(TokenKind::LeftParen, TokenKind::RightParen, [&] { request.listed.push_back(expectName()); });
  return request;
}

} // namespace kernelc::syntax
