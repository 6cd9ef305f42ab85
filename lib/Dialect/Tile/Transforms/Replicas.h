/// Within one warp, shuffles leave every thread with the result of a whole tile's reduction. So each can keep a replica
/// of such a tile of one element, which then needs no shared memory and no barrier.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// For a program of at most a warp. The steps of one element that write a replica become code that all threads run.
void replicateCells(array::KernelOp kernel);

bool isReplica(mlir::Value view);

} // namespace kernelc::tile
