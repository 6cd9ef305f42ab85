#include "Parser.h"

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
  if (first.kind == TokenKind::At && !at(TokenKind::Kernel) && startsDefinition(peek().kind))
    diagnostics.emit(first.loc, diag::MisplacedAttribute);
  if (!modifier && at(TokenKind::Import))
    return parseImport();
  if (!startsDefinition(peek().kind))
    return expected("an item, such as 'kernel' or 'fn'");

  const Token &keyword = take();
  item.name = expectName();
  attributes.isTiled = modifier && modifier->text() == "tile" && keyword.kind == TokenKind::Kernel;
  Function::Kind kind = functionKind(attributes.isTiled ? nullptr : modifier, keyword);
  Item::Node node = parseDefinition(keyword.kind, kind, std::move(attributes));
  if (!failed)
    item.node = std::move(node);
  // A broken adjoint would seem to define its function a second time.
  if (!item.name.text.empty() && !(failed && kind == Function::Kind::Adjoint))
    tree.items.push_back(std::move(item));
}

Function::Kind Parser::functionKind(const Token *modifier, const Token &keyword) {
  if (modifier && keyword.kind == TokenKind::Fn && modifier->text() != "tile")
    return modifier->text() == "native" ? Function::Kind::Native : Function::Kind::Adjoint;
  if (modifier)
    fail(modifier->loc, diag::NotSupported, ("'" + modifier->text() + " " + keyword.text() + "'").str());
  return Function::Kind::Plain;
}

Item::Node Parser::parseDefinition(TokenKind keyword, Function::Kind functionKind, KernelAttributes attributes) {
  Item::Node node;
  switch (keyword) {
  case TokenKind::Struct:
    return Struct{parseTypedNames(TokenKind::LeftBrace, TokenKind::RightBrace)};
  case TokenKind::Fn:
    return parseFunction(functionKind);
  case TokenKind::Kernel:
    return parseKernel(std::move(attributes));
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

void Parser::parseImport() {
  take();
  if (!at(TokenKind::String))
    return expected("a file name in quotes");
  const Token &name = take();
  tree.imports.push_back({unescape(name), name.loc});
  expect(TokenKind::Semicolon);
}

Function Parser::parseFunction(Function::Kind kind) {
  Function function;
  function.kind = kind;
  if (at(TokenKind::Less))
    parseList(TokenKind::Less, TokenKind::Greater, [&] { function.generics.push_back(expectName()); });
  function.parameters = parseTypedNames(TokenKind::LeftParen, TokenKind::RightParen);
  if (accept(TokenKind::Arrow))
    function.result = parseType();
  if (kind == Function::Kind::Native)
    function.sections = parseSections();
  else
    function.body = parseBody();
  return function;
}

std::vector<Section> Parser::parseSections() {
  std::vector<Section> sections;
  expect(TokenKind::LeftBrace);
  while (!failed && !accept(TokenKind::RightBrace))
    sections.push_back(parseSection());
  return sections;
}

Section Parser::parseSection() {
  Section section;
  section.keywordLoc = peek().loc;
  if (atWord("cpu") || atWord("cuda"))
    section.target = take().text() == "cpu" ? Target::Cpu : Target::Cuda;
  const auto *keyword = llvm::find(Section::keywords, peek().text());
  if (keyword == std::end(Section::keywords))
    expected("'body', 'adjoint', 'replay' or 'prelude'");
  take();
  if (!at(TokenKind::RawString)) {
    expected("C++ in triple quotes");
    return section;
  }
  constexpr unsigned quotes = 3;
  const Token &string = take();
  section.kind = static_cast<Section::Kind>(keyword - std::begin(Section::keywords));
  section.text = string.text().drop_front(quotes).drop_back(quotes);
  section.loc = {string.loc.file, string.loc.offset + quotes};
  return section;
}

Kernel Parser::parseKernel(KernelAttributes attributes) {
  Kernel kernel;
  kernel.attributes = std::move(attributes);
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
