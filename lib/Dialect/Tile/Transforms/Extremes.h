/// Where a tile has its least or greatest element, from reductions that atomics can do.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// The first of equals, as `argmin` and `argmax` give it. Among NaNs alone that is 0.
mlir::Value buildPositionOfExtreme(TileBuilder &builder, ReduceOp op);

/// The result of `min` or `max` as a gather, so that its derivative is that of this one element.
mlir::Value buildElementAtExtreme(TileBuilder &builder, ReduceOp op);

} // namespace kernelc::tile
