/// Each operand becomes a ring of stages. A trip waits for its own stage, starts to fill the one that the trip before
/// has finished with, and multiplies while that is on its way.
///
/// With products in flight, a trip starts its own first, waits for those of the trip before, and fills their stage
/// last. A bulk copy tells all threads of its arrival, so the trip's one barrier can come just before that. `cp.async`
/// needs it at the start, where it frees only the stage before, and so leads by one trip less.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// How far the programs of a block run into each other, where the loop allows it. Each includes the one before.
enum class Overlap : uint8_t { None, HeadStart, Epilogue };

void pipeline(mlir::scf::ForOp loop, int64_t stages, Overlap overlap);

} // namespace kernelc::tile
