/// The syntax tree. It needs no name lookup to build, so types are expressions too: `mut f32[n]` is a `Prefix` of an
/// `Index` of a `Name`.
#pragma once

#include "kernelc/Support/Section.h"
#include "kernelc/Syntax/Token.h"

#include "llvm/ADT/ArrayRef.h"

#include <deque>
#include <variant>

namespace kernelc::syntax {

struct Expr;
struct Stmt;

/// A name where it is declared or used as a label. The text of an absent one is empty.
struct Identifier {
  llvm::StringRef text;
  SourceLoc loc;
};

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

/// A number, a string, `true`, `false` or `_`.
struct Atom {
  const Token *token;
};

/// `name` or `name<arguments>`.
struct Name {
  llvm::StringRef text;
  std::vector<const Expr *> arguments;
};

/// `-`, `!`, `~` or `mut`.
struct Prefix {
  TokenKind op;
  const Expr *operand;
};

/// Binary operators, applied from left to right. Those that bind tighter than the one before are inside an operand.
struct Chain {
  struct Link {
    TokenKind op;
    SourceLoc loc;
    const Expr *operand;
  };
  const Expr *first;
  std::vector<Link> links;
};

struct Conditional {
  const Expr *condition;
  const Expr *whenTrue;
  const Expr *whenFalse;
};

struct Argument {
  Identifier label;
  const Expr *value;
};

struct Call {
  const Expr *callee;
  std::vector<Argument> arguments;
};

/// An index, which is `begin`, or a range, of which either end may be absent.
struct Selector {
  SourceLoc loc;
  bool isRange = false;
  const Expr *begin = nullptr;
  const Expr *end = nullptr;
};

struct Index {
  const Expr *base;
  std::vector<Selector> selectors;
};

struct Member {
  const Expr *base;
  Identifier name;
};

/// `(a, b)`.
struct Tuple {
  std::vector<const Expr *> parts;
};

/// `[a, b]`.
struct List {
  std::vector<const Expr *> elements;
};

struct Expr {
  using Node = std::variant<Atom, Name, Prefix, Chain, Conditional, Call, Index, Member, Tuple, List>;

  llvm::ArrayRef<Token> tokens;
  Node node;

  SourceLoc loc() const { return tokens.front().loc; }
  template <typename Kind>
  const Kind *as() const {
    return std::get_if<Kind>(&node);
  }
  bool isAtom(TokenKind kind) const { return as<Atom>() && as<Atom>()->token->kind == kind; }
  /// Empty unless this is a name with no `<…>`.
  llvm::StringRef bareName() const { return as<Name>() && as<Name>()->arguments.empty() ? as<Name>()->text : ""; }
};

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

struct Block {
  std::vector<const Stmt *> statements;
  SourceLoc closingBrace;
};

/// `let` or `var`. Several names take a tuple apart, and `_` is an absent name.
struct Declaration {
  bool isVar = false;
  std::vector<Identifier> names;
  const Expr *type = nullptr;
  const Expr *value = nullptr;
};

struct Assignment {
  const Expr *target;
  /// The binary operator of `+=` and its like.
  std::optional<TokenKind> op;
  SourceLoc opLoc;
  const Expr *value;
};

struct ExprStmt {
  const Expr *expr;
};

struct If {
  struct Arm {
    const Expr *condition;
    Block body;
  };
  /// The `if`, then each `else if`.
  std::vector<Arm> arms;
  Block otherwise;
};

struct While {
  const Expr *condition;
  Block body;
};

/// `name in end` or `name in begin..end`.
struct Range {
  Identifier name;
  const Expr *begin = nullptr;
  const Expr *end = nullptr;
};

struct For {
  Range range;
  const Expr *step = nullptr;
  Block body;
};

/// `break` or `continue`.
struct Jump {
  TokenKind keyword;
};

struct Return {
  const Expr *value = nullptr;
};

struct Stmt {
  using Node = std::variant<Block, Declaration, Assignment, ExprStmt, If, While, For, Jump, Return>;

  SourceLoc loc;
  Node node;
};

//===----------------------------------------------------------------------===//
// Items
//===----------------------------------------------------------------------===//

/// A parameter or a field.
struct TypedName {
  Identifier name;
  const Expr *type;
  llvm::StringRef doc;
};

struct Const {
  const Expr *type = nullptr;
  const Expr *value = nullptr;
};

struct Alias {
  const Expr *type;
};

struct Struct {
  std::vector<TypedName> fields;
};

struct Global {
  const Expr *type;
};

/// What a `fn` and a `kernel` have in common.
struct Callable {
  std::vector<TypedName> parameters;
  /// Absent if it holds a syntax error, or is written in C++.
  std::optional<Block> body;
};

struct Function : Callable {
  enum class Kind : uint8_t { Plain, Native, Adjoint };

  Kind kind = Kind::Plain;
  std::vector<Identifier> generics;
  const Expr *result = nullptr;
  /// Of a native function.
  std::vector<Section> sections;
};

/// `@grad` or `@jvp`.
struct DerivativeRequest {
  /// Empty for all float parameters.
  std::vector<Identifier> listed;
};

struct KernelAttributes {
  bool fastmath = false;
  bool unchecked = false;
  bool index64 = false;
  std::optional<DerivativeRequest> grad;
  std::optional<DerivativeRequest> jvp;
  const Expr *block = nullptr;
  const Expr *warps = nullptr;
  const Expr *stages = nullptr;
  /// Whether it is a `tile kernel`.
  bool isTiled = false;
};

struct Kernel : Callable {
  KernelAttributes attributes;
  std::vector<Range> grid;
};

/// An item of which only the name could be parsed. Its uses are no further errors.
struct Broken {};

struct Item {
  using Node = std::variant<Broken, Const, Alias, Struct, Global, Function, Kernel>;

  Identifier name;
  llvm::StringRef doc;
  Node node;

  template <typename Kind>
  const Kind *as() const {
    return std::get_if<Kind>(&node);
  }
};

struct Import {
  std::string path;
  SourceLoc loc;
};

/// Owns the nodes of one file. They point at each other and at the tokens, so a tree stays where it is.
struct Tree {
  TokenList lexed;
  std::deque<Expr> expressions;
  std::deque<Stmt> statements;
  std::vector<Item> items;
  std::vector<Import> imports;
};

} // namespace kernelc::syntax
