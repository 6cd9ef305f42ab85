/// After its loop a program often reads a window of half floats, and writes one. Finds those that bulk copies may move
/// at another time.
#pragma once

#include "BulkWindows.h"

namespace kernelc::tile {

struct Epilogue {
  struct Copy {
    array::LocalOp tile;
    mlir::Operation *step = nullptr;
    BulkWindow window;
  };
  std::optional<Copy> read, write;
};

Epilogue findEpilogue(mlir::scf::ForOp loop);

} // namespace kernelc::tile
