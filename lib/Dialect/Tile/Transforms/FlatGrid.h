/// Numbers the points of a grid along one axis. A short last axis then leaves no gaps between tile programs that run
/// side by side.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc::tile {

/// For a fast variant, which the launcher then picks only if the grid has at least one point and fewer than 2^31.
void numberPoints(array::KernelOp kernel);

/// The same, but a single axis keeps its own bounds and type.
void flattenGrid(array::KernelOp kernel);

} // namespace kernelc::tile
