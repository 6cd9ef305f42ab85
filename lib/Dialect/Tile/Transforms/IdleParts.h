/// A part of a program at the edge of a result may lie wholly beyond it.
#pragma once

#include "SeparableAxes.h"

namespace kernelc::tile {

/// Spares such a part its loop and the rest. For rows and for columns, `writes` has all the windows that the whole
/// program writes, and `starts` the part's place in them, or null if that side is not cut.
void skipIdleParts(array::GridOp grid, llvm::ArrayRef<llvm::SmallVector<WrittenWindow>> writes,
                   llvm::ArrayRef<mlir::Value> starts);

} // namespace kernelc::tile
