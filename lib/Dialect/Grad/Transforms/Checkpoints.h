/// Visits the trips of a loop last to first, each with the state that it started from, in fixed memory.
///
/// Write the number of the trip to visit in base K. The stack holds the state at each number that is reached from zero
/// by counting its digits up, from the highest. In base 10, for trip 231:
///
///     0  100  200  210  220  230  231
///
/// Visiting a trip pops its state. For 229 that leaves `... 220`, from which the loop runs on and pushes 221 to 229. So
/// each digit costs K - 1 checkpoints and less than one more run of the loop: a million trips in base 16 take five
/// runs.
#pragma once

#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include <optional>

namespace kernelc::grad {

struct CheckpointPlan {
  /// K is 2 to this power.
  unsigned digitBits = 1;
  int64_t count = 0;

  /// The largest base whose checkpoints stay small, for up to 2^tripBits trips; none if even base 2 is past the limit.
  static std::optional<CheckpointPlan> choose(int64_t stateBytes, unsigned tripBits, bool compact);
};

/// Of one loop, for one grid point.
constexpr int64_t maxCheckpointBytes = 64 * 1024;

/// The code for a loop's parts. `state` holds scalars, and local arrays, which change in place.
struct CheckpointedLoop {
  using Values = llvm::SmallVector<mlir::Value>;

  llvm::function_ref<void(mlir::Value slot, mlir::ValueRange state)> save;
  llvm::function_ref<Values(mlir::Value slot)> restore;
  /// Runs a trip, and returns the scalars of the next state.
  llvm::function_ref<Values(mlir::Value trip, mlir::ValueRange state)> advance;
  llvm::function_ref<Values(mlir::Value trip, mlir::ValueRange state, mlir::ValueRange carried)> visit;
};

/// The first state is saved in slot 0 already. `carried` goes from one visit to the next, and is returned.
CheckpointedLoop::Values visitTripsBackwards(mlir::ImplicitLocOpBuilder &builder, CheckpointPlan plan,
                                             mlir::Value trips, const CheckpointedLoop &loop, mlir::ValueRange carried);

} // namespace kernelc::grad
