/// Bringing `tile.dot` into the forms that the targets multiply.
#pragma once

#include "TileBuilder.h"

#include <optional>

namespace kernelc::tile {

bool isDifferentiated(mlir::Operation *op);
mlir::Value multiply(TileBuilder &builder, mlir::Value lhs, mlir::Value rhs);
mlir::Value convertTile(TileBuilder &builder, mlir::Value tile, mlir::Type type);

/// Turns `total + a @ b` into one op, which needs no second set of sums.
void fuseIntoDot(EachOp each);

/// An operand that is a window of an array is padded by reading on, which keeps it a plain copy.
void widenWindows(DotOp dot);

/// What replaces a product, unless it can stay. Those that stay have operands of their result's type, or else half
/// floats in shapes that suit tensor cores.
std::optional<Values> prepareDot(TileBuilder &builder, DotOp dot);

} // namespace kernelc::tile
