#include "GridLoops.h"

#include "kernelc/Analysis/Locations.h"

using namespace mlir;

namespace kernelc {

Value countAlong(IndexBuilder &builder, array::GridOp grid, unsigned axis, Type type) {
  // An empty axis counts as empty, not negative, for launchers that launch an empty grid all the same.
  Value lower = grid.getLower()[axis], upper = builder.max(grid.getUpper()[axis], lower);
  return builder.createOrFold<arith::SubIOp>(builder.cast(upper, type), builder.cast(lower, type));
}

Value indexAlong(IndexBuilder &builder, array::GridOp grid, unsigned axis, Value distance) {
  Value lower = grid.getLower()[axis];
  return builder.createOrFold<arith::AddIOp>(builder.cast(distance, lower.getType()), lower);
}

SmallVector<Value> splitPosition(IndexBuilder &builder, array::GridOp grid, unsigned axes, Value position) {
  SmallVector<Value> indices(axes);
  for (unsigned axis = axes; axis-- > 1;) {
    Value count = countAlong(builder, grid, axis, position.getType());
    indices[axis] = indexAlong(builder, grid, axis, builder.remainder(position, count));
    position = builder.quotient(position, count);
  }
  if (axes > 0)
    indices[0] = indexAlong(builder, grid, 0, position);
  return indices;
}

void inlineGrid(IndexBuilder &builder, array::GridOp grid, ValueRange indices) {
  for (auto [argument, index] : llvm::zip_equal(grid.getBody()->getArguments(), indices))
    argument.replaceAllUsesWith(builder.named(index, userName(argument.getLoc())));
  builder.getInsertionBlock()->getOperations().splice(builder.getInsertionPoint(), grid.getBody()->getOperations());
  grid.erase();
}

} // namespace kernelc
