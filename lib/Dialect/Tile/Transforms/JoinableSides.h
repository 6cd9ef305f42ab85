/// Finds where neighbouring programs of a product are one program with larger tiles: all that tells them apart is that
/// their windows lie side by side.
#pragma once

#include "SeparableAxes.h"

namespace kernelc::tile {

/// The rows of the products' sums, or their columns.
struct JoinableSide {
  /// The programs along it are the neighbours.
  unsigned gridAxis;
  /// All have one extent, by which the windows move from one program to the next.
  llvm::SmallVector<Axis> axes;
  /// Where the grid index decides whether a window is copied without masks.
  llvm::SetVector<mlir::scf::IfOp> edgeChoices;
  /// Where steps add the offset of a window to an element's own index.
  llvm::SmallVector<mlir::OpOperand *> offsetUses;
  /// Set if the first program writes at the start of this axis of an array, and none past its end has any effect,
  /// even if it lay beyond the grid.
  std::optional<WrittenWindow> edge;
};

/// Looks among the grid's last two axes.
std::optional<JoinableSide> findJoinableSide(array::GridOp grid, const SeparableAxes &separable, unsigned axisOfSums);

/// Whether the branch chooses between two copies of a window, of which the second is right everywhere.
bool isEdgeChoice(mlir::scf::IfOp branch);

} // namespace kernelc::tile
