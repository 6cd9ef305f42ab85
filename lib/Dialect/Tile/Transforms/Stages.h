/// How many stages the operands of a loop's products want.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

constexpr int64_t usualStages = 4;
/// A trip that only starts products is short, so its copies have to lead by more of them.
constexpr int64_t usualStagesInFlight = 6;
/// A part of a program has shorter trips still, and a multiprocessor to itself. With so many stages it can spare one
/// for a second trip in flight, which keeps the tensor cores busy while it starts its copies.
constexpr int64_t usualStagesOfPart = 8;
/// A trip with no more multiplications is shorter than a barrier and a copy. So a part refills only after several such,
/// with a warp for each stage.
constexpr int64_t maxBriefTrip = 64 * 64 * 64, briefTripsPerRefill = 4;
constexpr int64_t usualStagesOfBriefTrips = 14;

bool isPart(mlir::scf::ForOp loop);
int64_t countMultiplications(llvm::ArrayRef<ProductOp> products);

/// The stages that suit the loop, if they fit.
int64_t usualStagesOf(mlir::scf::ForOp loop);

} // namespace kernelc::tile
