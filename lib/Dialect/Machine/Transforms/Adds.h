/// Making fewer atomics of a GPU thread's adds.
///
/// An add to memory that the kernel only adds to may be made later. Adds first leave their branches,
///
///     if (inside) { du[x - 1] += s; du[x + 1] += s; }    t = inside ? s : 0; du[x - 1] += t; du[x + 1] += t;
///
/// so that jamming or unrolling puts many in one block. There those to one element become one add, and those to
/// neighbouring elements one `machine.wide_add`.
#pragma once

#include "Runs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Whether nothing can tell if the add is made later, as part of a greater sum, and whether that could pay.
bool canBeDelayed(AddOp add);

/// Moves the wanted adds out of the branches in a block, where their places can be computed outside.
void sinkAdds(mlir::Block &block, llvm::function_ref<bool(AddOp)> isWanted);

/// Makes the start of a run a multiple of so many scalars, or tells that it cannot.
using Aligner = llvm::function_ref<bool(const Run &, int64_t)>;
void combineAdds(mlir::Block &block, Runs &runs, Aligner align);

/// Combines adds to a few neighbouring scalars, where each thread has them at a place of its own.
void combineScatteredAdds(mlir::Block &block, Runs &runs, llvm::function_ref<bool(AddOp)> isScattered);

/// Combines adds to neighbouring scalars, where the threads of a row have them one after another.
void combineSlidingAdds(mlir::scf::ForOp row, Runs &runs);

/// Whether its offset is made from something that the thread has read, and no tally is to take it.
bool isScatteredByData(AddOp add);

} // namespace kernelc::machine
