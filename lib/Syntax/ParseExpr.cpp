#include "Parser.h"

#include "kernelc/Support/Limits.h"

namespace kernelc::syntax {
namespace {

enum Precedence : uint8_t { None, LogicalOr, LogicalAnd, Comparison, BitOr, BitXor, BitAnd, Shift, Sum, Product };

Precedence precedenceOf(TokenKind kind) {
  switch (kind) {
  case TokenKind::OrOr:
    return LogicalOr;
  case TokenKind::AndAnd:
    return LogicalAnd;
  case TokenKind::EqualEqual:
  case TokenKind::NotEqual:
  case TokenKind::Less:
  case TokenKind::LessEqual:
  case TokenKind::Greater:
  case TokenKind::GreaterEqual:
    return Comparison;
  case TokenKind::Or:
    return BitOr;
  case TokenKind::Caret:
    return BitXor;
  case TokenKind::And:
    return BitAnd;
  case TokenKind::ShiftLeft:
  case TokenKind::ShiftRight:
    return Shift;
  case TokenKind::Plus:
  case TokenKind::Minus:
    return Sum;
  case TokenKind::Star:
  case TokenKind::Slash:
  case TokenKind::Percent:
  case TokenKind::At:
    return Product;
  default:
    return None;
  }
}

bool isPrefixOperator(TokenKind kind) {
  return kind == TokenKind::Minus || kind == TokenKind::Bang || kind == TokenKind::Tilde;
}

} // namespace

const Expr *Parser::make(size_t firstToken, Expr::Node node) {
  if (failed)
    return nullptr;
  return &tree.expressions.emplace_back(Expr{tokens.slice(firstToken, position - firstToken), std::move(node)});
}

const Expr *Parser::parseExpr() {
  size_t start = position;
  const Expr *condition = parseChain(LogicalOr);
  if (!accept(TokenKind::Question))
    return condition;
  Nested nested(*this);
  const Expr *whenTrue = parseExpr();
  expect(TokenKind::Colon);
  return make(start, Conditional{condition, whenTrue, parseExpr()});
}

const Expr *Parser::parseChain(int minPrecedence) {
  size_t start = position;
  Chain chain{parsePrefix(), {}};
  for (Operator op = peekOperator(); precedenceOf(op.kind) >= minPrecedence; op = peekOperator()) {
    SourceLoc loc = peek().loc;
    Precedence precedence = precedenceOf(op.kind);
    if (precedence == Comparison && !chain.links.empty() && precedenceOf(chain.links.back().op) == Comparison)
      fail(loc, diag::ChainedComparison);
    position += op.tokenCount;
    chain.links.push_back({op.kind, loc, parseChain(precedence + 1)});
  }
  return chain.links.empty() ? chain.first : make(start, std::move(chain));
}

const Expr *Parser::parsePrefix() {
  if (!isPrefixOperator(peek().kind))
    return parsePostfix();
  size_t start = position;
  TokenKind op = take().kind;
  if (!isPrefixOperator(peek().kind))
    return make(start, Prefix{op, parsePostfix()});
  Nested nested(*this);
  return make(start, Prefix{op, parsePrefix()});
}

const Expr *Parser::parsePostfix() {
  size_t start = position;
  const Expr *result = parsePrimary();
  for (int count = 0; count <= limits::nesting; ++count) {
    if (at(TokenKind::LeftParen))
      result = make(start, Call{result, parseArguments()});
    else if (at(TokenKind::LeftBracket))
      result = make(start, Index{result, parseSelectors()});
    else if (accept(TokenKind::Dot))
      result = make(start, Member{result, expectName()});
    else
      return result;
  }
  fail(peek().loc, diag::NestingTooDeep, limits::nesting);
  return nullptr;
}

const Expr *Parser::parsePrimary() {
  size_t start = position;
  switch (peek().kind) {
  case TokenKind::Integer:
  case TokenKind::Float:
  case TokenKind::String:
  case TokenKind::True:
  case TokenKind::False:
  case TokenKind::Underscore:
    return make(start, Atom{&take()});
  case TokenKind::Identifier:
    return parseName(genericBrackets[position + 1]);
  case TokenKind::LeftParen:
    return parseParenthesized(&Parser::parseExpr);
  case TokenKind::LeftBracket: {
    List list;
    parseList(TokenKind::LeftBracket, TokenKind::RightBracket, [&] { list.elements.push_back(parseExpr()); });
    return make(start, std::move(list));
  }
  default:
    if (at(TokenKind::Dot) && llvm::is_contained({TokenKind::Integer, TokenKind::Float}, peek(1).kind))
      fail(peek().loc, diag::BareDecimalPoint);
    expected("an expression");
    return nullptr;
  }
}

const Expr *Parser::parseName(bool isGeneric) {
  size_t start = position;
  Name name{take().text(), {}};
  if (isGeneric)
    parseList(TokenKind::Less, TokenKind::Greater, [&] { name.arguments.push_back(parseGenericArgument()); });
  return make(start, std::move(name));
}

const Expr *Parser::parseParenthesized(const Expr *(Parser::*parsePart)()) {
  size_t start = position;
  Tuple tuple;
  if (peek(1).kind == TokenKind::RightParen)
    fail(peek().loc, diag::EmptyParentheses);
  parseList(TokenKind::LeftParen, TokenKind::RightParen, [&] { tuple.parts.push_back((this->*parsePart)()); });
  if (failed || tuple.parts.size() > 1)
    return make(start, std::move(tuple));
  // Parentheses make no node, but widen the one inside, which is the latest.
  tree.expressions.back().tokens = tokens.slice(start, position - start);
  return tuple.parts.front();
}

const Expr *Parser::parseGenericArgument() {
  if (at(TokenKind::Mut) || (at(TokenKind::Identifier) && peek(1).kind == TokenKind::Less))
    return parseType();
  size_t start = position;
  // `>>` closes brackets here, so only `<<` of the shifts can be an operator.
  Chain chain{parseChain(Sum), {}};
  while (at(TokenKind::ShiftLeft))
    chain.links.push_back({TokenKind::ShiftLeft, take().loc, parseChain(Sum)});
  return chain.links.empty() ? chain.first : make(start, std::move(chain));
}

const Expr *Parser::parseType() {
  if (at(TokenKind::LeftParen))
    return parseParenthesized(&Parser::parseType);
  size_t start = position;
  bool isMutable = accept(TokenKind::Mut);
  size_t nameStart = position;
  if (!at(TokenKind::Identifier))
    expected("a type");
  const Expr *type = parseName(peek(1).kind == TokenKind::Less);
  if (at(TokenKind::LeftBracket))
    type = make(nameStart, Index{type, parseSelectors()});
  return isMutable ? make(start, Prefix{TokenKind::Mut, type}) : type;
}

std::vector<Argument> Parser::parseArguments() {
  std::vector<Argument> arguments;
  parseList(TokenKind::LeftParen, TokenKind::RightParen, [&] {
    Identifier label;
    if (at(TokenKind::Identifier) && peek(1).kind == TokenKind::Colon) {
      label = expectName();
      take();
    }
    arguments.push_back({label, parseExpr()});
  });
  return arguments;
}

std::vector<Selector> Parser::parseSelectors() {
  std::vector<Selector> selectors;
  parseList(TokenKind::LeftBracket, TokenKind::RightBracket, [&] {
    Selector selector{peek().loc};
    if (!at(TokenKind::DotDot))
      selector.begin = parseExpr();
    selector.isRange = accept(TokenKind::DotDot);
    if (selector.isRange && !at(TokenKind::Comma) && !at(TokenKind::RightBracket))
      selector.end = parseExpr();
    selectors.push_back(selector);
  });
  return selectors;
}

} // namespace kernelc::syntax
