// The types of tiles, the attributes of a tile kernel, indexing with and into tiles, and assignment.

#include "Checker.h"

namespace kernelc::sema {

void Checker::checkTileAttributes(Kernel &kernel) {
  const syntax::KernelAttributes &attributes = kernel.attributes;
  auto sizeOf = [&](const syntax::Expr *written, llvm::StringRef name) -> std::optional<int64_t> {
    if (written && !attributes.isTiled)
      report(written->loc(), diag::NeedsTileKernel, name);
    return written && attributes.isTiled ? requireSize(*written) : std::nullopt;
  };
  if (std::optional<int64_t> warps = sizeOf(attributes.warps, "'@warps'")) {
    if (*warps > limits::warps || !llvm::isPowerOf2_64(*warps))
      report(attributes.warps->loc(), diag::BadWarps, limits::warps, *warps);
    kernel.warps = static_cast<unsigned>(*warps);
  }
  if (std::optional<int64_t> stages = sizeOf(attributes.stages, "'@stages'")) {
    if (*stages < 1 || *stages > limits::stages)
      report(attributes.stages->loc(), diag::BadStages, limits::stages, *stages);
    kernel.stages = static_cast<unsigned>(*stages);
  }
  if (attributes.isTiled && attributes.block)
    report(attributes.block->loc(), diag::BlockInTileKernel);
}

Type Checker::resolveTileType(SourceLoc loc, llvm::ArrayRef<const syntax::Expr *> arguments, Type element) {
  if (!element)
    element = arguments.empty() ? types.boolean() : resolveType(*arguments.consume_front());
  Shape shape;
  for (const syntax::Expr *argument : arguments)
    shape.push_back(requireSize(*argument).value_or(dynamicExtent));
  return llvm::is_contained(shape, dynamicExtent) ? types.error() : tileType(loc, element, shape);
}

const Expr *Checker::constructTile(Type type, const CallSyntax &call) {
  const Expr *value = call.values.front();
  if (value->type->isTile())
    value = convertElements(call.loc, value, type->scalar);
  else
    value = constructFromOne(type->element, call);
  return type->isTile() ? broadcast(call.loc, value, type->shape) : value;
}

const Expr *Checker::asIndices(const Expr *value) {
  if (!value->type->isTile())
    return asInteger(value, indexType()->scalar);
  return isInteger(value->type->scalar) ? settle(value) : report(value->loc, diag::ExpectedInteger, value->type);
}

std::optional<TilePart::Range> Checker::checkTileRange(const syntax::Selector &range, Type tile, unsigned axis) {
  std::optional<int64_t> begin = range.begin ? requireSize(*range.begin) : 0;
  std::optional<int64_t> end = range.end ? requireSize(*range.end) : tile->shape[axis];
  if (!begin || !end)
    return std::nullopt;
  if (*begin < *end && *end <= tile->shape[axis])
    return TilePart::Range{*begin, *end - *begin};
  report(range.loc, diag::BadTileRange, *begin, *end, axis, tile);
  return std::nullopt;
}

/// As in NumPy, the axes of the indices replace those that are indexed if these are adjacent, and else come first.
static Shape placeIndexAxes(TilePart &part, llvm::ArrayRef<int64_t> indexShape) {
  auto isIndexed = [](const std::optional<TilePart::Range> &range) { return !range; };
  auto first = llvm::find_if(part.ranges, isIndexed);
  bool areAdjacent = std::is_partitioned(first, part.ranges.end(), isIndexed);
  part.firstIndexAxis = areAdjacent ? first - part.ranges.begin() : 0;
  part.indexRank = indexShape.size();
  Shape shape;
  for (const std::optional<TilePart::Range> &range : part.ranges)
    if (range)
      shape.push_back(range->length);
  shape.insert(shape.begin() + part.firstIndexAxis, indexShape.begin(), indexShape.end());
  return shape;
}

const Expr *Checker::subscriptTile(const Expr *tile, const syntax::Index &index) {
  SourceLoc loc = index.base->loc();
  Type type = tile->type;
  if (type->isError())
    return tile;
  if (index.selectors.size() > type->rank())
    return report(loc, diag::TooManyIndices, type, type->rank());
  if (index.selectors.empty())
    return report(loc, diag::MissingIndex, type);

  TilePart part;
  part.baseName = spellSource(*index.base, /*substitutesConstants=*/false);
  for (int64_t extent : type->shape)
    part.ranges.emplace_back(TilePart::Range{0, extent});
  Operands operands{tile};
  for (auto [axis, selector] : llvm::enumerate(index.selectors)) {
    part.ranges[axis] = selector.isRange ? checkTileRange(selector, type, axis) : std::nullopt;
    if (selector.isRange && !part.ranges[axis])
      return invalid();
    if (selector.isRange)
      continue;
    std::optional<int64_t> known = knownInteger(operands.emplace_back(asIndices(check(selector.begin))));
    if (known && (*known < 0 || *known >= type->shape[axis]))
      return report(selector.loc, diag::ComponentOutOfBounds, *known, type);
  }
  std::optional<Shape> indexShape = broadcastTiles({"[...]", loc}, llvm::ArrayRef(operands).drop_front());
  if (!indexShape)
    return invalid();
  Shape shape = placeIndexAxes(part, *indexShape);
  return make(loc, shape.empty() ? type->element : tileType(loc, type->element, shape), part, std::move(operands));
}

const Expr *Checker::elementAt(SourceLoc loc, llvm::StringRef name, llvm::ArrayRef<const Expr *> arrayAndIndices) {
  if (anyInvalid(arrayAndIndices))
    return invalid();
  Subscript subscript{{}, name.str()};
  for (const Expr *index : arrayAndIndices.drop_front())
    subscript.selectors.push_back({false, index, nullptr});
  return make(loc, arrayAndIndices.front()->type->element, std::move(subscript), {arrayAndIndices.front()});
}

const Expr *Checker::subscriptByTiles(SourceLoc loc, const Subscript &subscript, const Expr *array) {
  llvm::ArrayRef<int64_t> whole = llvm::ArrayRef(array->type->shape).drop_front(subscript.selectors.size());
  if (llvm::is_contained(whole, dynamicExtent) ||
      llvm::any_of(subscript.selectors, std::mem_fn(&Subscript::Selector::isRange)))
    return report(loc, diag::PartialTileIndex, array->type);
  Operands operands{array};
  for (const Subscript::Selector &selector : subscript.selectors)
    operands.push_back(selector.begin);
  // An axis with no index is taken whole, and becomes the last one of the result.
  for (int64_t extent : whole) {
    for (const Expr *&index : operands) {
      Shape shape = index->type->shape;
      shape.push_back(1);
      index = index->type->isTile() ? reshape(loc, index, shape) : index;
    }
    operands.push_back(
        make(loc, tileType(loc, types.numeric(ScalarKind::I32), extent), TileOperation{TileOperation::Kind::Iota}));
  }
  return perTileElement({"[...]", loc}, operands, [this, loc, name = subscript.baseName](Operands scalars) {
    return elementAt(loc, name, scalars);
  });
}

/// The element that `subscriptByTiles` reads at each index, if `place` comes from there.
static const Expr *scatteredElement(const Expr *place) {
  const auto *each = place->as<Each>();
  return each && each->value->as<Subscript>() ? each->value : nullptr;
}

const Expr *Checker::scatter(const Expr *place, std::optional<Op> op, const Expr *value) {
  Operands operands = place->operands;
  operands.push_back(value);
  llvm::StringRef name = scatteredElement(place)->as<Subscript>()->baseName;
  return each(place->loc, place->type->shape, operands, [&](Operands scalars) {
    const Expr *written = scalars.pop_back_val();
    Stmt assignment{place->loc, Assign{elementAt(place->loc, name, scalars), op, written}, {}};
    return make(place->loc, types.nothing(), Effect{&module.statements.emplace_back(std::move(assignment))});
  });
}

const Expr *Checker::evaluateOnce(const Expr *value, Block &block) {
  if (value->as<Constant>() || value->as<VariableRef>())
    return value;
  const Variable *variable = temporary(value->loc, value->type);
  append(block, value->loc, Declare{{variable}, value});
  return reference(variable);
}

const Expr *Checker::evaluateIndicesOnce(const Expr *place, Block &block) {
  Operands operands = place->operands;
  for (auto [position, operand] : llvm::enumerate(operands))
    operand =
        position == 0 && place->as<TilePart>() ? evaluateIndicesOnce(operand, block) : evaluateOnce(operand, block);
  return make(place->loc, place->type, place->node, std::move(operands));
}

void Checker::assignWithTiles(const syntax::Assignment &assignment, const Expr *place, const Expr *value,
                              Block &block) {
  SourceLoc loc = assignment.target->loc();
  const Expr *whole = scatteredElement(place) ? scatteredElement(place) : place;
  for (; whole->as<TilePart>(); whole = whole->operands.front()) {
    if (whole->as<TilePart>()->indexRank > 0) {
      report(loc, diag::AssignsGathered);
      return;
    }
  }
  if (!checkWritable(*whole, loc) || !checkBroadcasts(value, place->type))
    return;

  // `t[i] op= v` becomes `t[i] = t[i] op v`, and `t[i] = v` a new value for the whole of `t`.
  Type element = types.numeric(place->type->scalar);
  bool isShift = assignment.op == syntax::TokenKind::ShiftLeft || assignment.op == syntax::TokenKind::ShiftRight;
  value = isShift ? settle(value) : place->type->isTile() ? coerceElements(value, element) : coerce(value, element);
  if (!place->as<VariableRef>())
    value = evaluateOnce(value, block);
  place = evaluateIndicesOnce(place, block);
  if (anyInvalid({place, value}))
    return;
  const Expr *result =
      assignment.op ? binary({spelling(*assignment.op), assignment.opLoc}, *assignment.op, place, value) : value;
  if (result->type->isError())
    return;

  if (scatteredElement(place)) {
    if (assignment.op != syntax::TokenKind::Plus && assignment.op != syntax::TokenKind::Minus)
      result = scatter(place, std::nullopt, result);
    else if (checkNotSurface(*place->operands.front(), {"+=", assignment.opLoc}))
      result = scatter(place, assignment.op == syntax::TokenKind::Plus ? Op::Add : Op::Sub, value);
    return append(block, loc, Evaluate{result});
  }
  for (; place->as<TilePart>(); place = place->operands.front()) {
    Operands operands = place->operands;
    operands.push_back(result);
    result = make(place->loc, operands.front()->type, TileUpdate{*place->as<TilePart>()}, operands);
  }
  append(block, loc, Assign{place, std::nullopt, coerce(result, place->type)});
}

} // namespace kernelc::sema
