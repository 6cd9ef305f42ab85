/// Matrix products, for each kind of hardware.
#pragma once

#include "LinearLayout.h"

namespace kernelc::tile {

/// Tensor cores multiply half floats in blocks of this side. Operands are padded to powers of two of at least that.
constexpr int64_t tensorCoreSide = 16;

inline int64_t paddedForTensorCores(int64_t extent) {
  return std::max(int64_t(llvm::PowerOf2Ceil(extent)), tensorCoreSide);
}

inline bool holdsHalves(mlir::Value view) { return llvm::cast<array::ViewType>(view.getType()).getElementSize() == 2; }
inline bool usesTensorCores(ProductOp product) { return holdsHalves(product.getLhs()); }

/// The last two extents of the local array behind a view.
llvm::ArrayRef<int64_t> matrixShapeOf(mlir::Value view);

/// A trip with a thinner tile takes as long as one with such sides.
constexpr int64_t leastSide = 64;

inline int64_t countPaddedSums(ProductOp product) {
  llvm::ArrayRef<int64_t> shape = matrixShapeOf(product.getSums());
  return std::max(shape[0], leastSide) * std::max(shape[1], leastSide);
}

mlir::Value multiplyAdd(TileBuilder &builder, mlir::Value lhs, mlir::Value rhs, mlir::Value sum);

/// For the CPU: a few rows of the result at a time stay in registers, with columns in the lanes.
void lowerToRegisterBlocks(ProductOp product);

/// For a GPU without the tensor cores: one outer product for each step along the inner axis.
void lowerToOuterProducts(ProductOp product);

/// The layout that tensor cores leave their sums in. Each warp has one block of the result, as square as can be.
LinearLayout accumulatorLayout(llvm::ArrayRef<int64_t> shape, int64_t threads);

/// `sums` holds this thread's part of the result in that layout.
void lowerToTensorCores(ProductOp product, const LinearLayout &layout, mlir::Value thread, mlir::Value sums);

/// On a product in a loop: its warpgroups go on to the next trip without waiting for it.
constexpr llvm::StringLiteral inFlightMark = "tile.in_flight";

/// The same for `wgmma`. `lhs` holds this thread's part of the left operand, or is null if that is in shared memory.
void lowerToWarpgroups(ProductOp product, const LinearLayout &layout, mlir::Value sums, mlir::Value lhs);

} // namespace kernelc::tile
