/// Lets the small programs of a warp write their rows together.
///
/// A program's few lanes would fill only parts of sectors, and the cache takes as long for a part as for the whole. So
/// the rows go to shared memory first, and from there the warp writes them out as one run.
#pragma once

#include "EachDistributor.h"

namespace kernelc::tile {

/// The stores and adds of a step to its program's row of an array, where that row is not made of whole sectors. None if
/// the kernel writes such rows in any way that cannot be staged.
llvm::SmallVector<array::AccessOpInterface> findOddRowWrites(array::KernelOp kernel);

/// Moves the write to a step of its own that copies from shared memory, unless `lanes` already write long runs.
void stageRow(array::AccessOpInterface write, int64_t lanes, int64_t neighbours);

/// For such a step. Each program has `sharedBytes`, which follow those of the one before.
void distributeRowCopy(EachOp copy, const Program &program, int64_t sharedBytes);

} // namespace kernelc::tile
