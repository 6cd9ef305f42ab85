#include "Parser.h"

namespace kernelc::syntax {

/// The binary operator inside `+=` and its like.
static std::optional<TokenKind> compoundOperator(TokenKind kind) {
  using enum TokenKind;
  constexpr std::pair<TokenKind, TokenKind> operators[] = {{PlusAssign, Plus},
                                                           {MinusAssign, Minus},
                                                           {StarAssign, Star},
                                                           {SlashAssign, Slash},
                                                           {AndAssign, And},
                                                           {OrAssign, Or},
                                                           {CaretAssign, Caret},
                                                           {PercentAssign, Percent},
                                                           {ShiftLeftAssign, ShiftLeft},
                                                           {ShiftRightAssign, ShiftRight}};
  for (auto [compound, binary] : operators)
    if (compound == kind)
      return binary;
  return std::nullopt;
}

Block Parser::parseBlock() {
  Nested nested(*this);
  return parseBraces();
}

Block Parser::parseBraces() {
  Block block;
  expect(TokenKind::LeftBrace);
  while (!at(TokenKind::RightBrace) && !at(TokenKind::End) && !atItemOnlyKeyword()) {
    if (accept(TokenKind::Semicolon))
      continue;
    size_t start = position;
    Stmt stmt{peek().loc, parseStmt()};
    if (failed)
      skipStmt(start);
    else
      block.statements.push_back(&tree.statements.emplace_back(std::move(stmt)));
  }
  block.closingBrace = peek().loc;
  expect(TokenKind::RightBrace);
  return block;
}

/// Resumes after the statement that starts at `start`. If the item ends first, it has failed as a whole.
void Parser::skipStmt(size_t start) {
  droppedStmt = true;
  failed = false;
  auto atEndOfItem = [&] { return at(TokenKind::End) || atItemOnlyKeyword() || diagnostics.isSaturated(); };
  if (!atEndOfItem())
    position = start;
  for (int braces = 0; !atEndOfItem();) {
    if (braces == 0 && (at(TokenKind::RightBrace) || accept(TokenKind::Semicolon)))
      return;
    TokenKind kind = take().kind;
    braces += (kind == TokenKind::LeftBrace) - (kind == TokenKind::RightBrace);
    if (braces == 0 && kind == TokenKind::RightBrace && !at(TokenKind::Else))
      return;
  }
  failed = true;
}

Stmt::Node Parser::parseStmt() {
  switch (peek().kind) {
  case TokenKind::LeftBrace:
    return parseBlock();
  case TokenKind::Let:
  case TokenKind::Var:
    return parseDeclaration();
  case TokenKind::If:
    return parseIf();
  case TokenKind::While:
    take();
    return While{parseExpr(), parseBlock()};
  case TokenKind::For:
    return parseFor();
  case TokenKind::Break:
  case TokenKind::Continue: {
    Jump jump{take().kind};
    expect(TokenKind::Semicolon);
    return jump;
  }
  case TokenKind::Return: {
    take();
    Return result{at(TokenKind::Semicolon) || at(TokenKind::RightBrace) ? nullptr : parseExpr()};
    expect(TokenKind::Semicolon);
    return result;
  }
  case TokenKind::Const:
  case TokenKind::Type:
  case TokenKind::Else:
    expected("a statement");
    return {};
  default:
    return parseAssignmentOrExpr();
  }
}

Declaration Parser::parseDeclaration() {
  Declaration declaration;
  declaration.isVar = take().kind == TokenKind::Var;
  auto parseBinding = [&] { declaration.names.push_back(expectNameOrBlank()); };
  if (at(TokenKind::LeftParen) && peek(1).kind != TokenKind::RightParen)
    parseList(TokenKind::LeftParen, TokenKind::RightParen, parseBinding);
  else
    parseBinding();
  if (accept(TokenKind::Colon))
    declaration.type = parseType();
  if (at(TokenKind::Assign) || !declaration.isVar || !declaration.type) {
    expect(TokenKind::Assign);
    declaration.value = parseExpr();
  }
  expect(TokenKind::Semicolon);
  return declaration;
}

Stmt::Node Parser::parseAssignmentOrExpr() {
  const Expr *first = parseExpr();
  Stmt::Node result = ExprStmt{first};
  Operator op = peekOperator();
  if (op.kind == TokenKind::Assign || compoundOperator(op.kind)) {
    SourceLoc loc = peek().loc;
    position += op.tokenCount;
    result = Assignment{first, compoundOperator(op.kind), loc, parseExpr()};
  }
  expect(TokenKind::Semicolon);
  return result;
}

If Parser::parseIf() {
  If result;
  while (accept(TokenKind::If)) {
    result.arms.push_back({parseExpr(), parseBlock()});
    if (!accept(TokenKind::Else))
      return result;
  }
  result.otherwise = parseBlock();
  return result;
}

For Parser::parseFor() {
  take();
  For loop;
  loop.range = parseRange();
  if (atWord("step")) {
    take();
    loop.step = parseExpr();
  }
  loop.body = parseBlock();
  return loop;
}

Range Parser::parseRange() {
  Range range{expectNameOrBlank()};
  expect(TokenKind::In);
  range.end = parseExpr();
  if (accept(TokenKind::DotDot))
    range.begin = std::exchange(range.end, parseExpr());
  return range;
}

} // namespace kernelc::syntax
