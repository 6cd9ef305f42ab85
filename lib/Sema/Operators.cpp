#include "ExprBuilder.h"
#include "Literals.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {
namespace {

using syntax::TokenKind;

struct BinaryOperator {
  TokenKind token;
  Op op;
  Domain domain;
};

constexpr BinaryOperator binaryOperators[] = {
    {TokenKind::Plus, Op::Add, Domain::Numbers},
    {TokenKind::Minus, Op::Sub, Domain::Numbers},
    {TokenKind::Star, Op::Mul, Domain::Numbers},
    {TokenKind::Slash, Op::Div, Domain::Numbers},
    {TokenKind::Percent, Op::Rem, Domain::Numbers},
    {TokenKind::And, Op::And, Domain::IntegersOrBools},
    {TokenKind::Or, Op::Or, Domain::IntegersOrBools},
    {TokenKind::Caret, Op::Xor, Domain::IntegersOrBools},
    {TokenKind::ShiftLeft, Op::ShiftLeft, Domain::Integers},
    {TokenKind::ShiftRight, Op::ShiftRight, Domain::Integers},
    {TokenKind::EqualEqual, Op::Equal, Domain::Any},
    {TokenKind::NotEqual, Op::NotEqual, Domain::Any},
    {TokenKind::Less, Op::Less, Domain::Numbers},
    {TokenKind::LessEqual, Op::LessEqual, Domain::Numbers},
    {TokenKind::Greater, Op::Greater, Domain::Numbers},
    {TokenKind::GreaterEqual, Op::GreaterEqual, Domain::Numbers},
};

bool isIn(Domain domain, Type type) {
  bool holdsBools = type->isNumeric() && type->scalar == ScalarKind::Bool;
  switch (domain) {
  case Domain::Numbers:
    return type->holdsIntegers() || type->holdsFloats();
  case Domain::Integers:
    return type->holdsIntegers();
  case Domain::Floats:
    return type->holdsFloats() || type->isLiteral();
  case Domain::Bools:
    return holdsBools;
  case Domain::IntegersOrBools:
    return type->holdsIntegers() || holdsBools;
  case Domain::Any:
    return type->isNumeric() || type->isLiteral();
  }
  llvm_unreachable("unknown domain");
}

llvm::StringRef describe(Domain domain) {
  constexpr llvm::StringLiteral names[] = {"numbers", "integers", "floats", "a bool", "integers or bools", "scalars"};
  return names[static_cast<unsigned>(domain)];
}

} // namespace

bool ExprBuilder::checkDomain(Use use, Domain domain, llvm::ArrayRef<const Expr *> operands) {
  if (anyInvalid(operands))
    return false;
  const auto *outside = llvm::find_if(operands, [&](const Expr *operand) { return !isIn(domain, operand->type); });
  if (outside != operands.end())
    report(use.loc, diag::BadOperand, use.name, describe(domain), (*outside)->type);
  return outside == operands.end();
}

std::optional<Shape> ExprBuilder::broadcastShape(Use use, llvm::ArrayRef<const Expr *> operands) {
  Type shaped = operands.front()->type;
  for (const Expr *operand : operands) {
    if (shaped->shape.empty())
      shaped = operand->type;
    if (!operand->type->shape.empty() && operand->type->shape != shaped->shape) {
      report(use.loc, diag::ShapeMismatch, use.name, shaped, operand->type);
      return std::nullopt;
    }
  }
  return shaped->shape;
}

const Expr *ExprBuilder::perElement(Use use, Domain domain, const Operands &operands, const PerElementBuilder &build) {
  std::optional<Shape> shape = checkDomain(use, domain, operands) ? broadcastShape(use, operands) : std::nullopt;
  if (!shape)
    return invalid();
  auto operandTypes = llvm::map_to_vector(operands, [](const Expr *operand) { return operand->type; });
  Type scalar = commonScalar(operandTypes);
  if (!scalar) {
    Type first = operandTypes.front();
    Type other =
        operandTypes.size() == 2 || !commonScalar({first, operandTypes[1]}) ? operandTypes[1] : operandTypes[2];
    return report(use.loc, diag::OperandMismatch, use.name, first, other);
  }

  auto withScalar = [this, operands](Type type) {
    return Operands(llvm::map_range(operands, [&](const Expr *operand) {
      return coerce(operand, types.numeric(type->scalar, operand->type->shape));
    }));
  };
  if (scalar->isLiteral())
    return defer(use.loc, domain == Domain::Floats ? types.floatLiteral() : scalar, operands,
                 [=, this](Type type) { return perElement(use, domain, withScalar(type), build); });
  Operands converted = withScalar(scalar);
  return anyInvalid(converted) ? invalid() : build(std::move(converted), types.numeric(scalar->scalar, *shape));
}

const Expr *ExprBuilder::operation(Use use, Op op, Domain domain, const Operands &operands) {
  bool dividesIntegers = op == Op::Div && operands[0]->type->holdsIntegers() && operands[1]->type->holdsIntegers();
  return perElement(use, domain, operands, [=, this](Operands converted, Type type) {
    if (dividesIntegers && type->holdsFloats())
      return report(use.loc, diag::IntegerDivisionAsFloat);
    return make(use.loc, type, Operation{op}, std::move(converted));
  });
}

const Expr *ExprBuilder::unary(Use use, TokenKind op, const Expr *operand) {
  if (operand->type->isTile())
    return perTileElement(use, {operand}, [=, this](Operands scalars) { return unary(use, op, scalars[0]); });
  // `~0xff` is not folded, since its value depends on the width that its context gives it.
  if (op != TokenKind::Minus)
    return operation(use, Op::Not, op == TokenKind::Bang ? Domain::Bools : Domain::Integers, {operand});
  const auto *number = operand->as<Literal>();
  if (!number)
    return operation(use, Op::Negate, Domain::Numbers, {operand});
  std::optional<Literal> negated = negate(*number);
  return negated ? literal(use.loc, *negated) : report(use.loc, diag::NumberOutOfRange);
}

const Expr *ExprBuilder::binary(Use use, TokenKind op, const Expr *lhs, const Expr *rhs) {
  if (op == TokenKind::At)
    return anyTile({lhs, rhs}) ? tileProduct(use, lhs, rhs) : matrixProduct(use, lhs, rhs);
  bool isLogical = op == TokenKind::AndAnd || op == TokenKind::OrOr;
  if (lhs->type->isTile() || (rhs->type->isTile() && !isLogical))
    return perTileElement(use, {lhs, rhs},
                          [=, this](Operands scalars) { return binary(use, op, scalars[0], scalars[1]); });
  if (isLogical) {
    rhs = coerceElements(rhs, types.boolean());
    const Expr *decided = boolean(use.loc, op == TokenKind::OrOr);
    if (rhs->type->isTile())
      decided = broadcast(use.loc, decided, rhs->type->shape);
    return op == TokenKind::OrOr ? conditional(lhs->loc, lhs, decided, rhs) : conditional(lhs->loc, lhs, rhs, decided);
  }

  const BinaryOperator &entry = *std::ranges::find(binaryOperators, op, &BinaryOperator::token);
  if (!checkDomain(use, entry.domain, {lhs, rhs}))
    return invalid();
  if (lhs->as<Literal>() && rhs->as<Literal>())
    return foldBinary(use, entry.op, lhs, rhs);
  if (isComparison(entry.op))
    return compare(use, entry.op, lhs, rhs);
  if (isShift(entry.op))
    return shift(use, entry.op, lhs, rhs);
  return operation(use, entry.op, entry.domain, {lhs, rhs});
}

const Expr *ExprBuilder::foldBinary(Use use, Op op, const Expr *lhs, const Expr *rhs) {
  const Literal &a = *lhs->as<Literal>();
  const Literal &b = *rhs->as<Literal>();
  bool areIntegers = a.integer && b.integer;
  if (!areIntegers && (a.isTruncated || b.isTruncated))
    return report((a.isTruncated ? lhs : rhs)->loc, diag::IntegerDivisionAsFloat);
  if (isComparison(op))
    return boolean(lhs->loc, compareLiterals(op, a, b));
  if (areIntegers && (op == Op::Div || op == Op::Rem) && b.integer->isZero())
    return report(use.loc, diag::ConstantDivisionByZero);
  if (isShift(op) && b.integer->isNegative())
    return report(rhs->loc, diag::NegativeShift);
  std::optional<Literal> result = foldLiterals(op, a, b);
  return result ? literal(lhs->loc, *result) : report(use.loc, diag::NumberOutOfRange);
}

const Expr *ExprBuilder::compare(Use use, Op op, const Expr *lhs, const Expr *rhs) {
  for (const Expr *operand : {lhs, rhs})
    if (!operand->type->shape.empty())
      return report(use.loc, diag::BadOperand, use.name, "scalars", operand->type);
  Type type = settled(commonType(use, {lhs, rhs}));
  return make(use.loc, types.boolean(), Operation{op}, {coerce(lhs, type), coerce(rhs, type)});
}

const Expr *ExprBuilder::shift(Use use, Op op, const Expr *value, const Expr *count) {
  if (count->type->isLiteral())
    count = asInteger(count, value->type->scalar);
  std::optional<Shape> shape =
      checkDomain(use, Domain::Integers, {value, count}) ? broadcastShape(use, {value, count}) : std::nullopt;
  if (!shape)
    return invalid();
  if (value->type->isLiteral() && shape->empty())
    return defer(use.loc, value->type, {value},
                 [=, this](Type type) { return shift(use, op, coerce(value, type), count); });
  value = settle(value);
  return make(use.loc, types.numeric(value->type->scalar, *shape), Operation{op}, {value, count});
}

const Expr *ExprBuilder::conditional(SourceLoc loc, const Expr *condition, const Expr *whenTrue,
                                     const Expr *whenFalse) {
  if (condition->type->isTile())
    return select({"?:", loc}, {condition, whenTrue, whenFalse});
  condition = coerce(condition, types.boolean());
  Type type = commonType({"?:", loc}, {whenTrue, whenFalse});
  if (type->isError() || condition->type->isError())
    return invalid();
  // A choice between literals stays one, so that `const N = BIG ? 64 : 8;` is a number like any other.
  if (const auto *known = condition->as<Constant>(); known && whenTrue->as<Literal>() && whenFalse->as<Literal>()) {
    const Expr *chosen = known->scalars.front() ? whenTrue : whenFalse;
    if (chosen->type == type)
      return literal(loc, *chosen->as<Literal>());
  }
  auto build = [=, this](Type target) {
    return make(loc, target, Conditional{}, {condition, coerce(whenTrue, target), coerce(whenFalse, target)});
  };
  if (type->hasLiteral() && !type->isTuple())
    return defer(loc, type, {whenTrue, whenFalse}, build);
  if (type->hasLiteral())
    return make(loc, type, Conditional{}, {condition, whenTrue, whenFalse});
  return build(type);
}

const Expr *ExprBuilder::matrixProduct(Use use, const Expr *lhs, const Expr *rhs) {
  if (!checkDomain(use, Domain::Numbers, {lhs, rhs}))
    return invalid();
  llvm::ArrayRef<int64_t> left = lhs->type->shape;
  llvm::ArrayRef<int64_t> right = rhs->type->shape;
  if (left.empty() || right.empty() || left.back() != right.front())
    return report(use.loc, diag::ShapeMismatch, use.name, lhs->type, rhs->type);
  Type scalar = commonScalar({lhs->type, rhs->type});
  if (!scalar)
    return report(use.loc, diag::OperandMismatch, use.name, lhs->type, rhs->type);
  Shape shape(left.drop_back());
  llvm::append_range(shape, right.drop_front());
  Type result = numericType(use.loc, scalar->scalar, shape);
  if (result->isError())
    return invalid();

  // The terms are numbered by row, column and inner index, so that those of one element are consecutive.
  int64_t inner = left.back();
  int64_t columns = right.size() == 2 ? right.back() : 1;
  int64_t terms = result->scalarCount() * inner;
  lhs = shuffle(lhs, terms, [&](unsigned term) { return term / inner / columns * inner + term % inner; });
  rhs = shuffle(rhs, terms, [&](unsigned term) { return term % inner * columns + term / inner % columns; });
  return make(use.loc, result, Reduction{Op::Add}, {operation(use, Op::Mul, Domain::Numbers, {lhs, rhs})});
}

} // namespace kernelc::sema
