/// Keeps a program's steps in order across its threads.
#pragma once

#include "Placement.h"

namespace kernelc::tile {

/// On a step that the barriers already there keep in order.
constexpr llvm::StringLiteral orderedMark = "tile.ordered";

/// Puts a barrier before each step that touches memory which other threads may still be touching, unless all only read.
void insertBarriers(array::KernelOp kernel, const Placement &placement, int64_t threads);

} // namespace kernelc::tile
