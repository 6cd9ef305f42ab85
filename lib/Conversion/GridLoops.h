/// What both mappings of a grid to loops need.
#pragma once

#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

namespace kernelc {

/// The number of points along an axis, in a type that holds it.
mlir::Value countAlong(IndexBuilder &builder, array::GridOp grid, unsigned axis, mlir::Type type);

/// The index that lies `distance` points along an axis.
mlir::Value indexAlong(IndexBuilder &builder, array::GridOp grid, unsigned axis, mlir::Value distance);

/// The indices along the first `axes` axes of the point that is `position`-th in row-major order among them.
llvm::SmallVector<mlir::Value> splitPosition(IndexBuilder &builder, array::GridOp grid, unsigned axes,
                                             mlir::Value position);

/// Moves the grid's body to the builder's place, for one point, and erases the grid.
void inlineGrid(IndexBuilder &builder, array::GridOp grid, mlir::ValueRange indices);

} // namespace kernelc
