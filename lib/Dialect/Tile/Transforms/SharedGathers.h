/// Finds the tile programs whose gathers take the same indices at every grid point.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// Of a kernel whose steps all run over one row of elements, and whose grid points differ only within those steps.
struct SharedGathers {
  int64_t length = 0;
  /// The values that differ between grid points, and the local arrays that hold such.
  llvm::DenseSet<mlir::Value> varying;
  /// The other local arrays that are written once, with the value that is stored. It can be computed again anywhere.
  llvm::DenseMap<mlir::Value, mlir::Value> constantTiles;
};

bool isGather(array::LoadOp load);

/// Nothing unless a loop gathers by indices from memory, and several points can safely run as one, or one twice.
std::optional<SharedGathers> findSharedGathers(array::KernelOp kernel);

} // namespace kernelc::tile
