/// The other program of a cluster of two. Where both copy the same window in each trip of a loop, each fetches half of
/// it for both, which spares the L2 cache as many requests.
///
/// Neither can ask the other whether it is there, so each works out from the grid indices what the other will copy.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

struct Partner {
  /// Whether it runs the loop too, and shares any window.
  mlir::Value isInStep;
  /// One for each window: whether it shares that. Null if it never does.
  Values sharesWindow;
  /// 0 for one of the two, and 1 for the other.
  mlir::Value side;
};

/// Builds before the loop, given the corner of each window. None if either program might not reach the loop.
std::optional<Partner> findPartner(TileBuilder &builder, mlir::scf::ForOp loop, llvm::ArrayRef<Values> corners);

} // namespace kernelc::tile
