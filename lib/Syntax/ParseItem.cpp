#include "Parser.h"

#include "llvm/ADT/StringSwitch.h"

namespace kernelc::syntax {

static bool startsDefinition(TokenKind kind) {
  using enum TokenKind;
  return llvm::is_contained({Const, Type, Struct, Global, Fn, Kernel}, kind);
}

/// Whether an item starts here for certain, so that an open block must have lost its `}`.
bool Parser::atItemOnlyKeyword() const {
  using enum TokenKind;
  if (at(Import))
    return peek(1).kind == String;
  return llvm::is_contained({Struct, Global, Fn, Kernel}, peek().kind) && peek(1).kind == Identifier;
}

bool Parser::atModifier() const {
  return (atWord("tile") || atWord("native") || atWord("adjoint")) && startsDefinition(peek(1).kind);
}

void Parser::parseItems() {
  while (!at(TokenKind::End) && !diagnostics.isSaturated()) {
    size_t start = position;
    if (!accept(TokenKind::Semicolon))
      parseItem();
    if (failed)
      skipItem(start);
  }
}

void Parser::skipItem(size_t start) {
  failed = false;
  position = std::clamp(position, start + 1, tokens.size() - 1);
  auto atLikelyItem = [&] {
    bool followsItem = llvm::is_contained({TokenKind::RightBrace, TokenKind::Semicolon}, tokens[position - 1].kind);
    return followsItem && (at(TokenKind::At) || atModifier() || startsDefinition(peek().kind));
  };
  while (!at(TokenKind::End) && !atItemOnlyKeyword() && !atLikelyItem())
    take();
}

void Parser::parseItem() {
  Item item;
  item.doc = docHere();
  const Token &first = peek();
  KernelAttributes attributes = parseAttributes();
  if (item.doc.empty())
    item.doc = docHere();
  const Token *modifier = atModifier() ? &take() : nullptr;
  if (first.kind == TokenKind::At && !modifier && !at(TokenKind::Kernel) && startsDefinition(peek().kind))
    diagnostics.emit(first.loc, diag::MisplacedAttribute);
  if (!modifier && at(TokenKind::Import))
    return parseImport();
  if (!startsDefinition(peek().kind))
    return expected("an item, such as 'kernel' or 'fn'");

  const Token &keyword = take();
  item.name = expectName();
  if (modifier)
    fail(modifier->loc, diag::NotSupported, ("'" + modifier->text() + " " + keyword.text() + "'").str());
  Item::Node node = parseDefinition(keyword.kind, attributes);
  if (!failed)
    item.node = std::move(node);
  // An adjoint has the name of another function.
  if (!item.name.text.empty() && !(modifier && modifier->text() == "adjoint"))
    tree.items.push_back(std::move(item));
}

Item::Node Parser::parseDefinition(TokenKind keyword, KernelAttributes attributes) {
  Item::Node node;
  switch (keyword) {
  case TokenKind::Struct:
    return Struct{parseTypedNames(TokenKind::LeftBrace, TokenKind::RightBrace)};
  case TokenKind::Fn:
    return parseFunction();
  case TokenKind::Kernel:
    return parseKernel(attributes);
  case TokenKind::Const: {
    const Expr *type = accept(TokenKind::Colon) ? parseType() : nullptr;
    expect(TokenKind::Assign);
    node = Const{type, parseExpr()};
    break;
  }
  case TokenKind::Type:
    expect(TokenKind::Assign);
    node = Alias{parseType()};
    break;
  default:
    expect(TokenKind::Colon);
    node = Global{parseType()};
    break;
  }
  expect(TokenKind::Semicolon);
  return node;
}

KernelAttributes Parser::parseAttributes() {
  KernelAttributes attributes;
  while (at(TokenKind::At)) {
    SourceLoc loc = take().loc;
    llvm::StringRef name = expectName().text;
    bool *flag = llvm::StringSwitch<bool *>(name)
                     .Case("fastmath", &attributes.fastmath)
                     .Case("unchecked", &attributes.unchecked)
                     .Case("index64", &attributes.index64)
                     .Default(nullptr);
    if (flag) {
      *flag = true;
      continue;
    }
    if (llvm::is_contained({"grad", "jvp", "block", "warps", "stages"}, name))
      diagnostics.emit(loc, diag::NotSupported, ("'@" + name + "'").str());
    else if (!failed)
      diagnostics.emit(loc, diag::UnknownAttribute, name);
    if (at(TokenKind::LeftParen))
      parseArguments();
  }
  return attributes;
}

void Parser::parseImport() {
  take();
  if (!at(TokenKind::String))
    return expected("a file name in quotes");
  const Token &name = take();
  tree.imports.push_back({unescape(name), name.loc});
  expect(TokenKind::Semicolon);
}

Function Parser::parseFunction() {
  Function function;
  if (at(TokenKind::Less))
    parseList(TokenKind::Less, TokenKind::Greater, [&] { function.generics.push_back(expectName()); });
  function.parameters = parseTypedNames(TokenKind::LeftParen, TokenKind::RightParen);
  if (accept(TokenKind::Arrow))
    function.result = parseType();
  function.body = parseBody();
  return function;
}

Kernel Parser::parseKernel(KernelAttributes attributes) {
  Kernel kernel;
  kernel.attributes = attributes;
  kernel.parameters = parseTypedNames(TokenKind::LeftParen, TokenKind::RightParen);
  if (accept(TokenKind::For)) {
    do
      kernel.grid.push_back(parseRange());
    while (accept(TokenKind::Comma) && !at(TokenKind::LeftBrace));
  }
  kernel.body = parseBody();
  return kernel;
}

std::vector<TypedName> Parser::parseTypedNames(TokenKind open, TokenKind close) {
  std::vector<TypedName> result;
  parseList(open, close, [&] {
    llvm::StringRef doc = docHere();
    Identifier name = expectName();
    expect(TokenKind::Colon);
    result.push_back({name, parseType(), doc});
  });
  return result;
}

std::optional<Block> Parser::parseBody() {
  droppedStmt = false;
  Block body = parseBraces();
  if (droppedStmt)
    return std::nullopt;
  return body;
}

} // namespace kernelc::syntax
