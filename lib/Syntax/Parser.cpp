#include "Parser.h"

#include "kernelc/Support/Limits.h"

namespace kernelc::syntax {

Parser::Parser(Tree &tree, DiagnosticEngine &diagnostics)
    : tree(tree), diagnostics(diagnostics), tokens(tree.lexed.tokens), genericBrackets(findGenericBrackets(tokens)) {}

Parser::Nested::Nested(Parser &parser) : parser(parser) {
  if (++parser.depth > limits::nesting)
    parser.fail(parser.peek().loc, diag::NestingTooDeep, limits::nesting);
}

const Token &Parser::peek(unsigned ahead) const {
  return failed || position + ahead >= tokens.size() ? tokens.back() : tokens[position + ahead];
}

Parser::Operator Parser::peekOperator() const {
  auto continuesWith = [&](unsigned ahead, TokenKind kind) {
    return peek(ahead).kind == kind && peek(ahead - 1).touches(peek(ahead));
  };
  if (at(TokenKind::Greater) && continuesWith(1, TokenKind::Assign))
    return {TokenKind::GreaterEqual, 2};
  if (at(TokenKind::Greater) && continuesWith(1, TokenKind::Greater))
    return continuesWith(2, TokenKind::Assign) ? Operator{TokenKind::ShiftRightAssign, 3}
                                               : Operator{TokenKind::ShiftRight, 2};
  return {peek().kind, 1};
}

const Token &Parser::take() {
  const Token &token = peek();
  position += token.kind != TokenKind::End;
  return token;
}

bool Parser::accept(TokenKind kind) {
  if (!at(kind))
    return false;
  take();
  return true;
}

void Parser::expect(TokenKind kind) {
  if (accept(kind) || failed)
    return;
  // A forgotten semicolon belongs to the line before the token that reveals it.
  if (kind == TokenKind::Semicolon && !at(TokenKind::Error)) {
    const Token &last = tokens[position - 1];
    return fail({last.loc.file, last.loc.offset + last.length}, diag::MissingSemicolon);
  }
  expected(("'" + spelling(kind) + "'").str());
}

Identifier Parser::expectName() {
  if (!at(TokenKind::Identifier)) {
    expected("a name");
    return {};
  }
  const Token &token = take();
  return {token.text(), token.loc};
}

Identifier Parser::expectNameOrBlank() { return at(TokenKind::Underscore) ? Identifier{"", take().loc} : expectName(); }

void Parser::expected(llvm::StringRef what) {
  if (at(TokenKind::Error))
    failed = true;
  else if (!at(TokenKind::End))
    fail(peek().loc, diag::Expected, what, peek().text().take_front(40).split('\n').first);
  else if (position == 0 || tokens[position - 1].kind != TokenKind::Error)
    fail(tokens[std::max<size_t>(position, 1) - 1].loc, diag::UnexpectedEnd, what);
  failed = true;
}

void Parser::parseList(TokenKind open, TokenKind close, llvm::function_ref<void()> parseElement) {
  Nested nested(*this);
  expect(open);
  while (!failed && !accept(close)) {
    parseElement();
    if (!at(close) && !accept(TokenKind::Comma))
      expected(("',' or '" + spelling(close) + "'").str());
  }
}

llvm::StringRef Parser::docHere() const {
  auto found = tree.lexed.docs.find(position);
  return found == tree.lexed.docs.end() ? llvm::StringRef() : llvm::StringRef(found->second);
}

std::optional<Override> Parser::parseOverride() {
  Identifier name = expectName();
  expect(TokenKind::Assign);
  bool isGenericType = peek(1).kind == TokenKind::Less && tokens.drop_back().back().kind == TokenKind::Greater;
  const Expr *value = isGenericType ? parseType() : parseExpr();
  if (!at(TokenKind::End))
    expected("the end of the value");
  if (failed)
    return std::nullopt;
  return Override{name, value, nullptr};
}

static std::unique_ptr<Tree> lexIntoTree(const SourceFile &file, DiagnosticEngine &diagnostics) {
  std::optional<TokenList> lexed = tokenize(file, diagnostics);
  if (!lexed)
    return nullptr;
  auto tree = std::make_unique<Tree>();
  tree->lexed = std::move(*lexed);
  return tree;
}

std::unique_ptr<Tree> parseFile(const SourceFile &file, DiagnosticEngine &diagnostics) {
  std::unique_ptr<Tree> tree = lexIntoTree(file, diagnostics);
  if (tree)
    Parser(*tree, diagnostics).parseItems();
  return tree;
}

std::optional<Override> parseOverride(const SourceFile &file, DiagnosticEngine &diagnostics) {
  std::unique_ptr<Tree> tree = lexIntoTree(file, diagnostics);
  std::optional<Override> result = tree ? Parser(*tree, diagnostics).parseOverride() : std::nullopt;
  if (result)
    result->tree = std::move(tree);
  return result;
}

} // namespace kernelc::syntax
