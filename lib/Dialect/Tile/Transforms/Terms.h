/// Operands of a product that are sums of tiles.
///
/// Tensor cores cannot take the f32 of a gradient. It is the exact sum of three bf16, and an f16 is that of two, so a
/// product is one of each pair of such terms that f32 would not round away.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// How many bf16 hold a float.
size_t countTerms(mlir::Type type);

struct Terms {
  /// Largest first. A single one may have any type.
  Values tiles;
  bool isTransposed = false;

  /// In f32 at least.
  mlir::Value load(TileBuilder &builder, mlir::Value row, mlir::Value column) const;
  /// At indices of the tiles as they lie.
  void store(TileBuilder &builder, mlir::Value scalar, mlir::ValueRange indices) const;
};

void buildProducts(TileBuilder &builder, const Terms &lhs, const Terms &rhs, mlir::Value sums);

} // namespace kernelc::tile
