/// Builds the tiles that are defined element by element. Every index here is an i32 that is in bounds.
#pragma once

#include "ScalarBuilder.h"

namespace kernelc::irgen {

class TileBuilder {
public:
  using Shape = llvm::ArrayRef<int64_t>;

  explicit TileBuilder(ScalarBuilder &builder) : builder(builder) {}

  Value index(int64_t value) { return builder.constant(ScalarKind::I32, value).value; }
  /// `position + offset`.
  Value shifted(Value position, int64_t offset);
  /// The tile that holds `element` of the indices at each of them.
  Value tabulate(Shape shape, llvm::function_ref<Value(mlir::ValueRange)> element);
  /// Applies a function to a scalar, or to each element of a tile.
  Value map(Value value, llvm::function_ref<Value(Value)> function);
  /// The element at `indices` of a tile that is broadcast, or any other value itself.
  Value element(Value value, mlir::ValueRange indices);
  /// To a shape with no axes, gives the one element.
  Value reshape(Value tile, Shape shape);
  Value transpose(Value tile);
  /// `take_along_axis`, with each position passed through `check`.
  Value gather(Value tile, Value positions, unsigned axis, Shape shape, llvm::function_ref<Value(Value)> check);

private:
  Value apply(sema::Op op, Value position, int64_t operand);
  Values reshapedIndices(Shape from, Shape to, mlir::ValueRange indices);

  ScalarBuilder &builder;
};

} // namespace kernelc::irgen
