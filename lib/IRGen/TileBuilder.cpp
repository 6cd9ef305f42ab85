#include "TileBuilder.h"

#include "kernelc/Dialect/Tile/IR/TileOps.h"

namespace kernelc::irgen {

using sema::Op;

Value TileBuilder::apply(Op op, Value position, int64_t operand) {
  return builder.apply(op, {{position, ScalarKind::U32}, builder.constant(ScalarKind::U32, operand)}).value;
}

Value TileBuilder::shifted(Value position, int64_t offset) {
  return offset ? apply(Op::Add, position, offset) : position;
}

Value TileBuilder::tabulate(Shape shape, llvm::function_ref<Value(mlir::ValueRange)> element) {
  auto body = [&](mlir::ValueRange indices) { return llvm::SmallVector<Value>{element(indices)}; };
  return tile::EachOp::create(builder, shape, body).getResult(0);
}

Value TileBuilder::map(Value value, llvm::function_ref<Value(Value)> function) {
  if (!tile::isTile(value))
    return function(value);
  return tabulate(tile::shapeOf(value), [&](mlir::ValueRange indices) { return function(element(value, indices)); });
}

Value TileBuilder::element(Value value, mlir::ValueRange indices) {
  if (!tile::isTile(value))
    return value;
  Shape shape = tile::shapeOf(value);
  Values own(indices.take_back(shape.size()));
  for (auto [position, extent] : llvm::zip_equal(own, shape))
    if (extent == 1)
      position = index(0);
  return tile::ExtractOp::create(builder, value, own);
}

/// Cuts both shapes into the shortest runs of axes with equally many elements, so that an axis that stays keeps its
/// index.
Values TileBuilder::reshapedIndices(Shape from, Shape to, mlir::ValueRange indices) {
  Values source;
  for (size_t next = 0; source.size() < from.size();) {
    size_t first = source.size();
    size_t end = first + 1;
    int64_t count = from[first];
    Value position;
    for (int64_t covered = 1; covered != count;) {
      if (covered > count) {
        count *= from[end++];
        continue;
      }
      if (to[next] > 1 && position)
        position = mlir::arith::AddIOp::create(builder, apply(Op::Mul, position, to[next]), indices[next]);
      else if (to[next] > 1)
        position = indices[next];
      covered *= to[next++];
    }
    for (size_t axis = first; axis < end; ++axis) {
      count /= from[axis];
      Value quotient = from[axis] == 1 ? index(0) : count == 1 ? position : apply(Op::Div, position, count);
      source.push_back(axis == first ? quotient : apply(Op::Rem, quotient, from[axis]));
    }
  }
  return source;
}

Value TileBuilder::reshape(Value tile, Shape shape) {
  Shape from = tile::shapeOf(tile);
  if (from == shape)
    return tile;
  auto pick = [&](mlir::ValueRange indices) -> Value {
    return tile::ExtractOp::create(builder, tile, reshapedIndices(from, shape, indices));
  };
  return shape.empty() ? pick({}) : tabulate(shape, pick);
}

Value TileBuilder::transpose(Value tile) {
  return tabulate(llvm::to_vector(llvm::reverse(tile::shapeOf(tile))),
                  [&](mlir::ValueRange indices) { return element(tile, Values(llvm::reverse(indices))); });
}

Value TileBuilder::gather(Value tile, Value positions, unsigned axis, Shape shape,
                          llvm::function_ref<Value(Value)> check) {
  return tabulate(shape, [&](mlir::ValueRange indices) {
    Values source(indices);
    source[axis] = check(element(positions, indices));
    return element(tile, source);
  });
}

} // namespace kernelc::irgen
