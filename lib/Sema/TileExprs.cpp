// Expressions on tiles. What is defined per element is an `Each` around the expression that scalars would give.

#include "ExprBuilder.h"
#include "kernelc/Support/Limits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace kernelc::sema {

static Type elementOf(Type type) { return type->isTile() ? type->element : type; }

/// By NumPy's rule: the last axes line up, and an extent of one repeats.
static std::optional<Shape> broadcastShapes(Shape first, Shape second) {
  if (first.size() < second.size())
    std::swap(first, second);
  for (auto [extent, other] : llvm::zip(llvm::reverse(first), llvm::reverse(second))) {
    if (extent != other && extent != 1 && other != 1)
      return std::nullopt;
    extent = std::max(extent, other);
  }
  return first;
}

bool ExprBuilder::anyTile(llvm::ArrayRef<const Expr *> exprs) {
  return llvm::any_of(exprs, [](const Expr *expr) { return expr->type->isTile(); });
}

Type ExprBuilder::tileType(SourceLoc loc, Type element, llvm::ArrayRef<int64_t> shape) {
  if (element->isError())
    return element;
  if (!element->isScalar() && !element->isLiteral())
    return report(loc, diag::BadTileElement, element)->type;
  if (shape.empty() || std::ssize(shape) > limits::tileRank)
    return report(loc, diag::BadTileRank, limits::tileRank, std::ssize(shape))->type;
  llvm::APInt count(64 * (limits::tileRank + 1), 1);
  for (int64_t extent : shape)
    count *= extent;
  if (count.isZero())
    return report(loc, diag::EmptyValue)->type;
  Type type = types.tile(element, shape);
  llvm::APInt bytes = count * byteSize(element->scalar);
  // A literal may yet become one byte wide.
  if ((element->isLiteral() ? count : bytes).ugt(limits::tileBytes))
    return report(loc, diag::TileTooLarge, type, llvm::toString(bytes, 10, /*Signed=*/false), limits::tileBytes)->type;
  return type;
}

Type ExprBuilder::tilesOf(SourceLoc loc, Type scalars, const Shape &shape) {
  if (scalars->isNothing())
    return scalars;
  if (!scalars->isTuple())
    return tileType(loc, scalars, shape);
  auto tilesOfPart = [&](const Member &part) { return tilesOf(loc, part.type, shape); };
  return tupleType(loc, llvm::map_to_vector(scalars->members, tilesOfPart));
}

std::optional<Shape> ExprBuilder::broadcastTiles(Use use, llvm::ArrayRef<const Expr *> operands) {
  if (anyInvalid(operands))
    return std::nullopt;
  Shape shape;
  std::vector<Type> earlier;
  for (const Expr *operand : operands) {
    Type type = operand->type;
    if (!type->isTile())
      continue;
    std::optional<Shape> joined = broadcastShapes(shape, type->shape);
    if (!joined) {
      Type other = *llvm::find_if(earlier, [&](Type tile) { return !broadcastShapes(tile->shape, type->shape); });
      report(use.loc, diag::ShapeMismatch, use.name, other, type);
      return std::nullopt;
    }
    shape = *joined;
    earlier.push_back(type);
  }
  return shape;
}

const Expr *ExprBuilder::perTileElement(Use use, const Operands &operands, const ElementBuilder &build) {
  std::optional<Shape> shape = broadcastTiles(use, operands);
  return shape ? each(use.loc, *shape, operands, build) : invalid();
}

const Variable *ExprBuilder::temporary(SourceLoc loc, Type type) {
  return &module.variables.emplace_back(Variable{Variable::Kind::Let, "", loc, type});
}

void ExprBuilder::noteElementCall(const Expr *value) {
  if (const auto *call = value->as<Call>(); call && function)
    function->elementCalls.push_back({call->callee, value->loc, 1, call->gradientOrder});
}

const Expr *ExprBuilder::each(SourceLoc loc, const Shape &shape, const Operands &operands,
                              const ElementBuilder &build) {
  if (anyInvalid(operands))
    return invalid();
  // Every operand but a plain number is evaluated ahead; one that has no type yet, once `build` has given it one.
  std::vector<std::pair<const Expr *, const Variable *>> ahead(operands.size());
  auto standIn = [&](size_t position, const Expr *operand) {
    ahead[position] = {operand, temporary(operand->loc, elementOf(operand->type))};
    return reference(ahead[position].second);
  };
  Operands scalars;
  for (auto [position, operand] : llvm::enumerate(operands)) {
    auto standInAs = [&, position, operand](Type type) { return standIn(position, coerceElements(operand, type)); };
    if (operand->as<Deferred>())
      scalars.push_back(defer(operand->loc, elementOf(operand->type), {operand}, standInAs));
    else
      scalars.push_back(operand->as<Literal>() ? operand : standIn(position, settle(operand)));
  }

  const Expr *value = build(std::move(scalars));
  if (value->type->isLiteral())
    return defer(loc, tileType(loc, value->type, shape), operands, [=, this](Type tile) {
      return each(loc, shape, operands, [&](Operands again) { return coerce(build(std::move(again)), tile->element); });
    });
  Each node{shape, {}, settle(value)};
  noteElementCall(node.value);
  Operands evaluated;
  for (auto [operand, element] : llvm::make_filter_range(ahead, [](const auto &entry) { return entry.first; })) {
    evaluated.push_back(operand);
    node.elements.push_back(element);
  }
  Type type = tilesOf(loc, node.value->type, shape);
  return make(loc, type, std::move(node), std::move(evaluated));
}

bool ExprBuilder::checkBroadcasts(const Expr *value, Type target) {
  if (value->type->isError() || target->isError())
    return false;
  bool broadcasts = !value->type->isTile() || broadcastShapes(value->type->shape, target->shape) == target->shape;
  if (!broadcasts)
    report(value->loc, diag::CannotBroadcast, value->type, target);
  return broadcasts;
}

const Expr *ExprBuilder::broadcast(SourceLoc loc, const Expr *value, const Shape &shape) {
  if (!checkBroadcasts(value, tileType(loc, elementOf(value->type), shape)))
    return invalid();
  if (value->type->isTile() && value->type->shape == shape)
    return value;
  return each(loc, shape, {value}, [](Operands scalars) { return scalars.front(); });
}

const Expr *ExprBuilder::coerceElements(const Expr *value, Type element) {
  return coerce(value, value->type->isTile() ? tileType(value->loc, element, value->type->shape) : element);
}

const Expr *ExprBuilder::convertElements(SourceLoc loc, const Expr *tile, ScalarKind target) {
  if (tile->type->element == types.numeric(target))
    return tile;
  return each(loc, tile->type->shape, {tile}, [=, this](Operands scalars) { return convert(loc, scalars[0], target); });
}

const Expr *ExprBuilder::reshape(SourceLoc loc, const Expr *tile, llvm::ArrayRef<int64_t> shape) {
  if (tile->type->isError() || llvm::equal(tile->type->shape, shape))
    return tile;
  Type element = tile->type->element;
  return make(loc, shape.empty() ? element : types.tile(element, shape), TileOperation{TileOperation::Kind::Reshape},
              {tile});
}

const Expr *ExprBuilder::select(Use use, const Operands &operands) {
  if (anyTile(operands))
    return perTileElement(use, operands, [=, this](Operands scalars) { return select(use, scalars); });
  const Expr *condition = coerce(operands[0], types.boolean());
  Operands sides(llvm::drop_begin(operands));
  Type type = checkDomain(use, Domain::Any, sides) ? commonType(use, sides) : types.error();
  auto build = [=, this](Type chosen) {
    return make(use.loc, chosen, Select{}, {condition, coerce(sides[0], chosen), coerce(sides[1], chosen)});
  };
  return type->isLiteral() ? defer(use.loc, type, sides, build) : build(type);
}

/// Narrow operands are summed in 32 bits.
static ScalarKind productKind(ScalarKind operands) {
  if (bitWidth(operands) >= 32)
    return operands;
  return isFloat(operands) ? ScalarKind::F32 : ScalarKind::I32;
}

const Expr *ExprBuilder::tileProduct(Use use, const Expr *lhs, const Expr *rhs) {
  if (anyInvalid({lhs, rhs}))
    return invalid();
  for (Type type : {lhs->type, rhs->type})
    if (!type->isTile() || type->rank() > 2 || type->scalar == ScalarKind::Bool)
      return report(use.loc, diag::BadOperand, use.name, "two tiles of numbers, of rank 1 or 2", type);
  llvm::ArrayRef<int64_t> left = lhs->type->shape;
  llvm::ArrayRef<int64_t> right = rhs->type->shape;
  if (left.back() != right.front())
    return report(use.loc, diag::ShapeMismatch, use.name, lhs->type, rhs->type);
  Type element = commonScalar({lhs->type->element, rhs->type->element});
  if (!element)
    return report(use.loc, diag::OperandMismatch, use.name, lhs->type, rhs->type);
  Type sum = types.numeric(productKind(element->scalar));
  bool isMultipliedNarrow = isFloat(element->scalar) || element->scalar == ScalarKind::I8;
  element = isMultipliedNarrow ? settled(element) : sum;

  int64_t rows = left.size() == 2 ? left.front() : 1;
  int64_t columns = right.size() == 2 ? right.back() : 1;
  const Expr *product =
      make(use.loc, tileType(use.loc, sum, {rows, columns}), TileOperation{TileOperation::Kind::MatrixProduct},
           {reshape(use.loc, coerceElements(lhs, element), {rows, left.back()}),
            reshape(use.loc, coerceElements(rhs, element), {right.front(), columns})});
  Shape shape(left.drop_back());
  llvm::append_range(shape, right.drop_front());
  return reshape(use.loc, product, shape);
}

} // namespace kernelc::sema
