/// Prefetching for stencils on the CPU.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Where the points of a row reach several rows of an array, only the foremost is new to the cache. The others keep the
/// hardware from running far enough ahead in it, so each step prefetches there.
/// Tells whether any array is read in several rows.
bool prefetchForemostRows(mlir::scf::ForOp points);

/// The same for a short row, and for what it stores, if the grid is too large for the caches. A loop of its own ahead
/// of the row leaves the steps their registers.
void prefetchShortRow(mlir::scf::ForOp points);

} // namespace kernelc::machine
