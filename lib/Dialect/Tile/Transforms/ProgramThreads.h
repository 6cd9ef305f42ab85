/// How many GPU threads run a program, and how programs fill a block.
#pragma once

#include "Placement.h"

namespace kernelc::tile {

/// In whole warps.
int64_t chooseThreads(array::KernelOp kernel);

/// This thread's number among those of its program.
mlir::Value buildThreadInProgram(TileBuilder &builder, int64_t threads);

/// For a program of one warp: how many of its lanes. Small programs share a warp, so that each thread still has enough
/// bytes on their way from memory.
int64_t chooseLanes(array::KernelOp kernel, const Placement &placement);

/// How many elements in a row a thread takes: enough of the narrowest that the program moves to fill a wide access.
int64_t chooseNeighbours(array::KernelOp kernel, const Placement &placement);

/// From one program's shared memory to the next one's.
int64_t sharedBytesOfProgram(int64_t threads, const Placement &placement);

/// Marks a distributed kernel with what its launch and its barriers need to know.
void describeBlock(array::KernelOp kernel, int64_t threads, int64_t sharedBytes);

} // namespace kernelc::tile
