/// The tile dialect's ops.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "kernelc/Dialect/Tile/IR/TileDialect.h.inc"
#include "kernelc/Dialect/Tile/IR/TileEnums.h.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Tile/IR/TileOps.h.inc"

namespace kernelc::tile {

/// Attributes of an `array.kernel`.
constexpr llvm::StringLiteral programMark = "tile.program";
constexpr llvm::StringLiteral warpsMark = "tile.warps";
constexpr llvm::StringLiteral stagesMark = "tile.stages";
/// Its products are to be differentiated as scalar code, which copies no operand.
constexpr llvm::StringLiteral scalarProductsMark = "tile.scalar_products";

/// On a comparison, among those that tell whether a window can be copied without masks.
constexpr llvm::StringLiteral windowTestMark = "tile.window_test";

inline bool isTile(mlir::Value value) { return llvm::isa<mlir::RankedTensorType>(value.getType()); }
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value tile) {
  return llvm::cast<mlir::RankedTensorType>(tile.getType()).getShape();
}

/// The shape that a reduction along `axis`, or along all, leaves.
llvm::SmallVector<int64_t> reducedShape(llvm::ArrayRef<int64_t> shape, std::optional<uint32_t> axis);

} // namespace kernelc::tile
