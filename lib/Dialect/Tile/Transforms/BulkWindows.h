/// The windows of half floats that Hopper's bulk tensor copies can move, box by box.
#pragma once

#include "TileBuilder.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"

namespace kernelc::tile {

/// On a test of an element's index: it leaves out so many at the start as its right operand says.
constexpr llvm::StringLiteral skipsFirstMark = "tile.skips_first";

/// The part of an argument that a tile is copied from or to. What lies outside reads as zero, and is not written.
struct BulkWindow {
  array::ShapedOp array;
  /// One index for each axis; null stands for zero.
  Values corner;
  /// A window is written whole only if all of these are zero.
  Values skipped{};
};

/// None unless all that `step` does is to fill `tile` from a window.
std::optional<BulkWindow> findReadWindow(mlir::Operation *step, array::LocalOp tile);
/// None unless all that `step` does is to store `tile` to a window.
std::optional<BulkWindow> findWrittenWindow(mlir::Operation *step, array::LocalOp tile);

/// For the boxes of `tile`, or of each stage if that is a ring.
machine::BulkMapOp buildTensorMap(TileBuilder &builder, const BulkWindow &window, mlir::Value tile, int64_t innerAxes);

/// As the copies take it, from clones of its arithmetic within `scope`.
Values buildCorner(TileBuilder &builder, const BulkWindow &window, mlir::Operation *scope, mlir::IRMapping &copies);

/// `body` is given the corner of each box, and the bytes before it in the tile.
void forEachBox(TileBuilder &builder, mlir::Value tile, mlir::ValueRange corner,
                llvm::function_ref<void(mlir::ValueRange, int64_t)> body);

} // namespace kernelc::tile
