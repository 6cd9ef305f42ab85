/// Reductions, scans and sorts as a few rounds of work on every element, which suits threads and SIMD lanes alike.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// Takes an earlier and a later element.
using Combiner = llvm::function_ref<Values(mlir::Value, mlir::Value)>;

mlir::Value buildReshape(TileBuilder &builder, mlir::Value tile, llvm::ArrayRef<int64_t> shape);

/// Combines neighbours in pairs, and so keeps their order, until the axis has one element.
mlir::Value buildFold(TileBuilder &builder, mlir::Value tile, unsigned axis, Combiner combiner);

mlir::Value buildScan(TileBuilder &builder, mlir::Value tile, unsigned axis, Combiner combiner);

mlir::Value buildArgsort(TileBuilder &builder, mlir::Value tile, unsigned axis, bool isUnsigned);

} // namespace kernelc::tile
