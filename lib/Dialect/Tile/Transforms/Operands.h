/// How the operands of tensor cores lie in shared memory.
///
/// A matrix is cut into panels of up to 64 columns, which follow each other. Within a row of a panel, the 16-byte
/// pieces change places by the row's number, so that the eight rows which are read at once lie in different banks. That
/// suits `ldmatrix`, and is the one arrangement that `wgmma` knows.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

constexpr int64_t halfBytes = 2;
constexpr int64_t maxPanelWidth = 64;
/// `wgmma` takes the row's number from the address.
constexpr int64_t swizzleAlignment = 1024;

/// On a product: that operand's array holds its transpose.
constexpr llvm::StringLiteral lhsTransposedMark = "tile.lhs_transposed";
constexpr llvm::StringLiteral rhsTransposedMark = "tile.rhs_transposed";

/// Whether a matrix can lie so.
inline bool fillsPanels(llvm::ArrayRef<int64_t> shape) {
  return (llvm::isPowerOf2_64(shape[0]) || shape[0] == 3 * maxPanelWidth) &&
         (llvm::isPowerOf2_64(shape[1]) || shape[1] % maxPanelWidth == 0);
}

struct Operand {
  Operand(mlir::Value view, bool isTransposed);
  static Operand lhsOf(ProductOp product) { return {product.getLhs(), product->hasAttr(lhsTransposedMark)}; }
  static Operand rhsOf(ProductOp product) { return {product.getRhs(), product->hasAttr(rhsTransposedMark)}; }

  /// Turns a place in the operand into one in its array, or back.
  template <typename T>
  std::pair<T, T> oriented(T row, T column) const {
    return isTransposed ? std::pair(column, row) : std::pair(row, column);
  }
  int64_t operandColumns() const { return oriented(rows, columns).second; }
  int64_t panelWidth() const { return std::min(columns, maxPanelWidth); }

  mlir::Value buildAddress(TileBuilder &builder) const;
  /// In elements from that address, which is the first stage's.
  mlir::Value buildStageOffset(TileBuilder &builder) const;
  /// In elements from the start of the stage.
  mlir::Value buildOffset(TileBuilder &builder, mlir::Value row, mlir::Value column) const;

  mlir::Value view;
  bool isTransposed;
  /// Of the array.
  int64_t rows;
  int64_t columns;
};

} // namespace kernelc::tile
