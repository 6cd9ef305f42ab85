/// A recursive-descent parser.
///
/// After a syntax error the parser has `failed`: it reports nothing more, and sees only `End` tokens, so that every
/// loop stops and every function returns without checking for errors. The enclosing statement or item is then dropped,
/// and parsing resumes at the next one.
#pragma once

#include "kernelc/Support/DiagnosticKinds.h"
#include "kernelc/Syntax/Program.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace kernelc::syntax {

/// Marks each `<` that, in an expression, opens generic arguments rather than compares.
llvm::BitVector findGenericBrackets(llvm::ArrayRef<Token> tokens);

class Parser {
public:
  Parser(Tree &tree, DiagnosticEngine &diagnostics);

  void parseItems();
  std::optional<Override> parseOverride();

private:
  /// One level of nesting, for as long as it lives.
  class Nested {
  public:
    explicit Nested(Parser &parser);
    ~Nested() { --parser.depth; }

  private:
    Parser &parser;
  };

  /// An operator, which may be several tokens that start with `>`.
  struct Operator {
    TokenKind kind;
    unsigned tokenCount;
  };

  // Parser.cpp
  const Token &peek(unsigned ahead = 0) const;
  Operator peekOperator() const;
  bool at(TokenKind kind) const { return peek().kind == kind; }
  bool atWord(llvm::StringRef word) const { return at(TokenKind::Identifier) && peek().text() == word; }
  const Token &take();
  bool accept(TokenKind kind);
  void expect(TokenKind kind);
  Identifier expectName();
  /// A name, or `_` for an absent one.
  Identifier expectNameOrBlank();
  void expected(llvm::StringRef what);
  /// Parses what stands between the brackets, with commas between and perhaps after.
  void parseList(TokenKind open, TokenKind close, llvm::function_ref<void()> parseElement);
  llvm::StringRef docHere() const;

  template <typename... Arguments>
  void fail(SourceLoc loc, DiagnosticKind<Arguments...> kind, const std::type_identity_t<Arguments> &...arguments) {
    if (!std::exchange(failed, true))
      diagnostics.emit(loc, kind, arguments...);
  }

  // ParseExpr.cpp
  const Expr *make(size_t firstToken, Expr::Node node);
  const Expr *parseExpr();
  const Expr *parseChain(int minPrecedence);
  const Expr *parsePrefix();
  const Expr *parsePostfix();
  const Expr *parsePrimary();
  const Expr *parseName(bool isGeneric);
  const Expr *parseParenthesized(const Expr *(Parser::*parsePart)());
  const Expr *parseGenericArgument();
  const Expr *parseType();
  std::vector<Argument> parseArguments();
  std::vector<Selector> parseSelectors();

  // ParseStmt.cpp
  Block parseBlock();
  Block parseBraces();
  Stmt::Node parseStmt();
  Declaration parseDeclaration();
  Stmt::Node parseAssignmentOrExpr();
  If parseIf();
  For parseFor();
  Range parseRange();
  void skipStmt(size_t start);

  // ParseItem.cpp
  bool atItemOnlyKeyword() const;
  bool atModifier() const;
  void parseItem();
  Function::Kind functionKind(const Token *modifier, const Token &keyword);
  Item::Node parseDefinition(TokenKind keyword, Function::Kind functionKind, KernelAttributes attributes);
  void parseImport();
  Function parseFunction(Function::Kind kind);
  std::vector<Section> parseSections();
  Section parseSection();
  Kernel parseKernel(KernelAttributes attributes);
  std::vector<TypedName> parseTypedNames(TokenKind open, TokenKind close);
  std::optional<Block> parseBody();
  void skipItem(size_t start);

  // ParseAttributes.cpp
  KernelAttributes parseAttributes();
  void parseAttribute(Identifier name, KernelAttributes &attributes);
  DerivativeRequest parseDerivativeRequest();

  Tree &tree;
  DiagnosticEngine &diagnostics;
  llvm::ArrayRef<Token> tokens;
  llvm::BitVector genericBrackets;
  size_t position = 0;
  int depth = 0;
  bool failed = false;
  bool droppedStmt = false;
};

} // namespace kernelc::syntax
