/// A trip along less than a panel of the inner axis pays for a barrier and for copies of short rows all the same, and a
/// long one leaves room for too few stages. Bulk copies can fetch other windows instead, and the sums keep their order.
#pragma once

#include "BulkWindows.h"

namespace kernelc::tile {

/// These change only a loop that does nothing but multiply windows which start with their arrays and follow each other.
int64_t countTripsToMerge(mlir::scf::ForOp loop);
/// Only bulk copies may fill its operands afterwards, from `windows`: their steps stay as they were.
void resizeTrips(mlir::scf::ForOp loop, llvm::MutableArrayRef<BulkWindow> windows);

} // namespace kernelc::tile
