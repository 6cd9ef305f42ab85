// Expressions on tiles. TileOps.td describes the ops.

#include "Emitter.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

namespace kernelc::irgen {

using sema::Expr;
using sema::Op;
using Kind = sema::TileOperation::Kind;

static mlir::IntegerAttr axisAttr(mlir::Builder &builder, std::optional<unsigned> axis) {
  return axis ? builder.getI32IntegerAttr(static_cast<int32_t>(*axis)) : nullptr;
}

static mlir::Type reducedType(mlir::Type element, Value source, std::optional<unsigned> axis) {
  return mlir::RankedTensorType::get(tile::reducedShape(tile::shapeOf(source), axis), element);
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Select &) {
  llvm::SmallVector<Values> operands = emitOperands(expr);
  for (auto [whenTrue, whenFalse] : llvm::zip_equal(operands[1], operands[2]))
    whenTrue = builder.select(operands[0].front(), whenTrue, whenFalse);
  return operands[1];
}

Values FunctionEmitter::emitLeaf(const Expr &, const sema::Effect &effect) {
  emitStmt(*effect.stmt);
  return {};
}

Values FunctionEmitter::emitEach(const Expr &expr, llvm::ArrayRef<Values> operands) {
  const sema::Each &each = *expr.as<sema::Each>();
  auto body = [&](mlir::ValueRange indices) {
    for (auto [variable, values] : llvm::zip_equal(each.elements, operands))
      slots.bind(declare(*variable),
                 variable->type->isScalar() ? Values{tiles.element(values.front(), indices)} : values);
    return llvm::to_vector(emit(*each.value));
  };
  return tile::EachOp::create(builder, each.shape, body).getResults();
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Combination &combination) {
  Value source = emitOperands(expr).front().front();
  mlir::Type element = builder.scalarType(expr.type->scalar);
  mlir::IntegerAttr axis = axisAttr(builder, combination.axis);
  mlir::Operation *op = nullptr;
  if (combination.isScan)
    op = tile::ScanOp::create(builder, source.getType(), source, axis);
  else
    op = tile::FoldOp::create(builder, reducedType(element, source, combination.axis), source, axis);
  mlir::Block &block = *builder.createBlock(&op->getRegion(0));
  declareArguments(block, *combination.earlier);
  declareArguments(block, *combination.later);
  tile::YieldOp::create(builder, emit(*combination.value));
  builder.setInsertionPointAfter(op);
  builder.moveTo(expr.loc);
  return {tiles.reshape(op->getResult(0), expr.type->shape)};
}

Value FunctionEmitter::checkTileIndex(Scalar index, sema::Type tile, unsigned axis, llvm::StringRef name) {
  index = builder.asIndex(index);
  checkIndex(index, builder.constant(ScalarKind::I32, tile->shape[axis]), axis, name);
  return builder.convert(index, ScalarKind::I32).value;
}

llvm::SmallVector<Scalar> FunctionEmitter::checkPartIndices(const Expr &expr, const sema::TilePart &part,
                                                            llvm::ArrayRef<Values> operands) {
  llvm::SmallVector<Scalar> indices(part.ranges.size());
  size_t next = 1;
  for (auto [axis, range, index] : llvm::enumerate(part.ranges, indices)) {
    if (range)
      continue;
    index = {operands[next].front(), expr.operands[next]->type->scalar};
    if (!tile::isTile(index.value))
      index = {checkTileIndex(index, expr.operands.front()->type, axis, part.baseName), ScalarKind::I32};
    ++next;
  }
  return indices;
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::TilePart &part) {
  llvm::SmallVector<Values> operands = emitOperands(expr);
  llvm::SmallVector<Scalar> chosen = checkPartIndices(expr, part, operands);
  auto pick = [&](mlir::ValueRange indices) -> Value {
    mlir::ValueRange ofIndices = indices.slice(part.firstIndexAxis, part.indexRank);
    Values ofRanges(indices.take_front(part.firstIndexAxis));
    llvm::append_range(ofRanges, indices.drop_front(part.firstIndexAxis + part.indexRank));
    const Value *next = ofRanges.begin();
    Values source;
    for (auto [axis, range, index] : llvm::enumerate(part.ranges, chosen)) {
      if (range)
        source.push_back(tiles.shifted(*next++, range->begin));
      else if (!tile::isTile(index.value))
        source.push_back(index.value);
      else
        source.push_back(checkTileIndex({tiles.element(index.value, ofIndices), index.kind},
                                        expr.operands.front()->type, axis, part.baseName));
    }
    return tile::ExtractOp::create(builder, operands.front().front(), source);
  };
  return {expr.type->isTile() ? tiles.tabulate(expr.type->shape, pick) : pick({})};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::TileUpdate &update) {
  llvm::SmallVector<Values> operands = emitOperands(expr);
  llvm::SmallVector<Scalar> chosen = checkPartIndices(expr, update.part, operands);
  Value old = operands.front().front();
  Value replacement = operands.back().front();
  return {tiles.tabulate(expr.type->shape, [&](mlir::ValueRange indices) {
    Value isInside = builder.constant(ScalarKind::Bool, 1).value;
    auto require = [&](Op comparison, Value lhs, Value rhs) {
      Value holds = builder.compareIndices(comparison, {lhs, ScalarKind::I32}, {rhs, ScalarKind::I32});
      isInside = builder.createOrFold<mlir::arith::AndIOp>(holds, isInside);
    };
    Values within;
    for (auto [position, extent, range, index] :
         llvm::zip_equal(indices, expr.type->shape, update.part.ranges, chosen)) {
      if (!range) {
        require(Op::Equal, position, index.value);
        continue;
      }
      within.push_back(tiles.shifted(position, -range->begin));
      if (range->length < extent)
        require(Op::Less, within.back(), tiles.index(range->length));
    }
    if (!tile::isTile(replacement))
      return builder.select(isInside, replacement, tiles.element(old, indices));
    return branch(
               expr.loc, isInside, [&] { return Values{tiles.element(replacement, within)}; },
               [&] { return Values{tiles.element(old, indices)}; })
        .front();
  })};
}

/// Gives offsets one signed type. A u64 that it cannot hold stays outside every array.
static Values unifyOffsets(ScalarBuilder &builder, llvm::ArrayRef<Scalar> offsets, ScalarKind indexKind) {
  bool fit = llvm::all_of(offsets, [&](Scalar offset) { return sema::widensTo(offset.kind, indexKind); });
  return Values(llvm::map_range(offsets, [&](Scalar offset) {
    if (offset.kind == ScalarKind::U64)
      offset = builder.apply(Op::Min, {offset, builder.constant(ScalarKind::U64, uint64_t{1} << 62)});
    return builder.convert(offset, fit ? indexKind : ScalarKind::I64).value;
  }));
}

Values FunctionEmitter::emitWindow(const Expr &expr, llvm::ArrayRef<Value> operands) {
  Kind kind = expr.as<sema::TileOperation>()->kind;
  Value fill = kind == Kind::Load && operands.size() > 1 ? operands.consume_back() : Value();
  llvm::SmallVector<Scalar> written;
  for (auto [value, operand] : llvm::drop_begin(llvm::zip(operands, expr.operands), kind == Kind::Load ? 1 : 2))
    written.push_back({value, operand->type->scalar});
  Values offsets = unifyOffsets(builder, written, indexKind);
  if (kind == Kind::Load)
    return {tile::LoadOp::create(builder, builder.flatTypes(expr.type).front(), operands[0], offsets, fill)};
  tile::StoreOp::create(builder, operands[1], operands[0], offsets, /*adds=*/kind == Kind::Accumulate);
  return {};
}

static tile::Reduction reductionOf(Kind kind) {
  using enum tile::Reduction;
  // In the order of `Kind`.
  constexpr tile::Reduction reductions[] = {Sum, Product, Min, Max, ArgMin, ArgMax, Any, All};
  return reductions[static_cast<unsigned>(kind) - static_cast<unsigned>(Kind::Sum)];
}

Values FunctionEmitter::emitTileOperation(const Expr &expr, llvm::ArrayRef<Values> operands) {
  const sema::TileOperation &node = *expr.as<sema::TileOperation>();
  llvm::ArrayRef<int64_t> shape = expr.type->shape;
  if (node.kind == Kind::Iota)
    return {tiles.tabulate(shape, [](mlir::ValueRange indices) { return indices.front(); })};

  Values values(llvm::map_range(operands, [](const Values &operand) { return operand.front(); }));
  sema::Type source = expr.operands.front()->type;
  bool isUnsigned = sema::isUnsigned(source->scalar);
  unsigned axis = node.axis.value_or(0);
  auto check = [&](Value position) {
    return checkTileIndex({position, expr.operands[1]->type->scalar}, source, axis, node.baseName);
  };
  auto argsort = [&]() -> Value {
    return tile::ArgsortOp::create(builder, mlir::RankedTensorType::get(shape, builder.getI32Type()), values[0], axis,
                                   isUnsigned);
  };
  switch (node.kind) {
  case Kind::Load:
  case Kind::Store:
  case Kind::Accumulate:
    return emitWindow(expr, values);
  case Kind::Transpose:
    return {tiles.transpose(values[0])};
  case Kind::Reshape:
    return {tiles.reshape(values[0], shape)};
  case Kind::Gather:
    return {tiles.gather(values[0], values[1], axis, shape, check)};
  case Kind::ScatterAdd:
    return {
        tile::ScatterAddOp::create(builder, values[0].getType(), values[0], tiles.map(values[1], check), values[2])};
  case Kind::Sort:
    return {tiles.gather(values[0], argsort(), axis, shape, [](Value position) { return position; })};
  case Kind::Argsort:
    return {argsort()};
  case Kind::MatrixProduct:
    return {tile::DotOp::create(builder, builder.flatTypes(expr.type).front(), values[0], values[1], Value())};
  default:
    mlir::Type type = reducedType(builder.scalarType(expr.type->scalar), values[0], node.axis);
    Value reduced = tile::ReduceOp::create(builder, type, values[0], reductionOf(node.kind),
                                           axisAttr(builder, node.axis), isUnsigned);
    return {tiles.reshape(reduced, shape)};
  }
}

} // namespace kernelc::irgen
