/// A trip along less than a panel of the inner axis pays for a barrier and for copies of short rows all the same. Bulk
/// copies can fetch the windows of several such trips as one, and the sums keep their order.
#pragma once

#include "Feeds.h"

namespace kernelc::tile {

/// 1 unless the loop does nothing but multiply windows that start with their arrays and follow each other.
int64_t countTripsToMerge(mlir::scf::ForOp loop);

/// Only bulk copies may fill the feeds afterwards, with the windows that they had: their steps stay as they were.
void mergeTrips(mlir::scf::ForOp loop, int64_t count);

} // namespace kernelc::tile
