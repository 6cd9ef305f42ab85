/// Makes typed expressions out of typed expressions: the rules for conversions and operators, apart from any syntax or
/// name lookup. Given an invalid operand, every function here returns an invalid expression and reports nothing.
#pragma once

#include "kernelc/Sema/Tree.h"
#include "kernelc/Support/DiagnosticKinds.h"

namespace kernelc::sema {

/// The scalars that an operation takes.
enum class Domain : uint8_t { Numbers, Integers, Floats, Bools, IntegersOrBools, Any };

/// An operator or a built-in function, at one place where it is used.
struct Use {
  llvm::StringRef name;
  SourceLoc loc;
};

/// Why the code being checked is checked with these types.
struct Origin {
  SourceLoc callLoc;
  /// Such as `'f' with T = f32`; empty where the code has only one meaning.
  std::string description;
  /// The user cannot see built-in code, so its errors are reported at the call.
  bool isBuiltin = false;
};

class ExprBuilder {
public:
  ExprBuilder(Module &module, DiagnosticEngine &diagnostics);

  template <typename... Arguments>
  const Expr *report(SourceLoc loc, DiagnosticKind<Arguments...> kind,
                     const std::type_identity_t<Arguments> &...arguments) {
    if (isOverBudget())
      return invalid();
    diagnostics.emit(origin && origin->isBuiltin ? origin->callLoc : loc, kind, arguments...);
    if (origin && !origin->isBuiltin && !origin->description.empty())
      diagnostics.emit(origin->callLoc, diag::InInstance, origin->description);
    return invalid();
  }

  // ExprBuilder.cpp
  const Expr *invalid() const { return invalidExpr; }
  static bool anyInvalid(llvm::ArrayRef<const Expr *> exprs);
  const Expr *make(SourceLoc loc, Type type, Expr::Node node, Operands operands = {});
  const Expr *literal(SourceLoc loc, Literal value);
  const Expr *boolean(SourceLoc loc, bool value);
  const Expr *zero(SourceLoc loc, Type type);
  const Expr *tuple(SourceLoc loc, Operands parts);
  /// The same scalars, or some of them, as another type.
  const Expr *shuffle(const Expr *value, llvm::ArrayRef<int64_t> shape, llvm::function_ref<unsigned(unsigned)> source);
  /// Returns the error type for one past the limits.
  Type numericType(SourceLoc loc, ScalarKind scalar, llvm::ArrayRef<int64_t> shape);
  Type tupleType(SourceLoc loc, llvm::ArrayRef<Type> parts);
  bool checkAggregateSize(SourceLoc loc, llvm::ArrayRef<Type> parts);
  /// Counts work against `limits::operations`.
  void spend(SourceLoc loc, int64_t operations);
  bool isOverBudget() const;

  // Conversions.cpp
  /// Converts implicitly. An array may keep extents that are known only at run time.
  const Expr *coerce(const Expr *value, Type target);
  /// Gives literals the types that they have with no context.
  const Expr *settle(const Expr *value);
  Type settled(Type type);
  /// `T(x)`, per element.
  const Expr *convert(SourceLoc loc, const Expr *value, ScalarKind target);
  /// A scalar of any integer type. A literal becomes a `preferred` if it fits, else 64 bits wide.
  const Expr *asInteger(const Expr *value, ScalarKind preferred);
  /// The scalar or literal type that all of these numeric types convert to; null if there is none.
  Type commonScalar(llvm::ArrayRef<Type> candidates);
  /// The same for whole values, with an error if there is none.
  Type commonType(Use use, llvm::ArrayRef<const Expr *> values);

  // Operators.cpp
  /// Is given operands of one scalar type, and the type of their broadcast.
  using PerElementBuilder = std::function<const Expr *(Operands, Type)>;
  const Expr *perElement(Use use, Domain domain, const Operands &operands, const PerElementBuilder &build);
  const Expr *operation(Use use, Op op, Domain domain, const Operands &operands);
  bool checkDomain(Use use, Domain domain, llvm::ArrayRef<const Expr *> operands);
  const Expr *unary(Use use, syntax::TokenKind op, const Expr *operand);
  const Expr *binary(Use use, syntax::TokenKind op, const Expr *lhs, const Expr *rhs);
  const Expr *conditional(SourceLoc loc, const Expr *condition, const Expr *whenTrue, const Expr *whenFalse);
  const Expr *matrixProduct(Use use, const Expr *lhs, const Expr *rhs);

  // TileExprs.cpp
  static bool anyTile(llvm::ArrayRef<const Expr *> exprs);
  /// Returns the error type for one past the limits.
  Type tileType(SourceLoc loc, Type element, llvm::ArrayRef<int64_t> shape);
  /// The shape to which the tiles among `operands` broadcast; empty if there is none.
  std::optional<Shape> broadcastTiles(Use use, llvm::ArrayRef<const Expr *> operands);
  /// Is given the operands, with a scalar in the place of each tile. It may be called again later.
  using ElementBuilder = std::function<const Expr *(Operands)>;
  const Expr *perTileElement(Use use, const Operands &operands, const ElementBuilder &build);
  /// The same over a shape to which the operands are known to broadcast.
  const Expr *each(SourceLoc loc, const Shape &shape, const Operands &operands, const ElementBuilder &build);
  /// Reports an error unless `value` broadcasts to the shape of `target`.
  bool checkBroadcasts(const Expr *value, Type target);
  const Expr *broadcast(SourceLoc loc, const Expr *value, const Shape &shape);
  /// Converts implicitly a scalar, or each element of a tile.
  const Expr *coerceElements(const Expr *value, Type element);
  const Expr *convertElements(SourceLoc loc, const Expr *tile, ScalarKind target);
  /// With no axes, gives the one element.
  const Expr *reshape(SourceLoc loc, const Expr *tile, llvm::ArrayRef<int64_t> shape);
  const Expr *select(Use use, const Operands &operands);
  const Expr *tileProduct(Use use, const Expr *lhs, const Expr *rhs);
  /// A variable that no name refers to.
  const Variable *temporary(SourceLoc loc, Type type);
  const Expr *reference(const Variable *variable) { return make(variable->loc, variable->type, VariableRef{variable}); }
  /// If `value` is a call, sees to it that the callee will be refused if it uses tiles.
  void noteElementCall(const Expr *value);

protected:
  const Expr *defer(SourceLoc loc, Type literalType, llvm::ArrayRef<const Expr *> operands,
                    std::function<const Expr *(Type)> build);

  Module &module;
  TypeTable &types;
  DiagnosticEngine &diagnostics;
  /// Both are null outside functions.
  Function *function = nullptr;
  const Origin *origin = nullptr;

private:
  const Expr *coerceLiteral(const Expr *value, Type target);
  const Expr *coerceTuple(const Expr *value, Type target);
  const Expr *coerceTile(const Expr *value, Type target);
  Type tilesOf(SourceLoc loc, Type scalars, const Shape &shape);
  const Expr *coerceArray(const Expr *value, Type target);
  Type commonArrayType(Type first, Type second);
  std::optional<Shape> broadcastShape(Use use, llvm::ArrayRef<const Expr *> operands);
  const Expr *foldBinary(Use use, Op op, const Expr *lhs, const Expr *rhs);
  const Expr *compare(Use use, Op op, const Expr *lhs, const Expr *rhs);
  const Expr *shift(Use use, Op op, const Expr *value, const Expr *count);

  const Expr *invalidExpr;
  int64_t spent = 0;
};

} // namespace kernelc::sema
