/// Contiguous accesses for loops in which each grid point walks along a row of its own.
///
///     for x in 0..w { total += a[y, x]; }
///
/// With a lane for each `y`, every trip would be a gather. Instead the loop runs in chunks, and a cache line of each
/// lane's row is transposed into a local array before a chunk, or out of one after it.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

void transposeWalks(mlir::scf::ForOp points);

} // namespace kernelc::machine
