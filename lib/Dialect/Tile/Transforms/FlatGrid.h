/// Numbers the points of a grid along one axis. A short last axis then leaves no gaps between tile programs that run
/// side by side.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc::tile {

/// The grid needs at least one point and fewer than 2^31. The launcher picks a fast variant only if it has.
void numberPoints(array::KernelOp kernel);

/// The same, but a single axis keeps its own bounds and type.
void flattenGrid(array::KernelOp kernel);

} // namespace kernelc::tile
