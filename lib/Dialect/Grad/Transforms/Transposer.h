/// Builds the backward code of linearised blocks.
///
/// Nothing is stored on the way forward. A block is reversed by computing its ordinary values again, first to last, and
/// then running the transposes of its linear ops, last to first; each branch or loop in it is reversed in the same way
/// when its turn comes.
#pragma once

#include "Derivatives.h"
#include "Recomputer.h"
#include "Versions.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

namespace kernelc::grad {

class Transposer {
public:
  /// For each branch, loop or matrix product: the local arrays as it found them.
  using Snapshots = llvm::DenseMap<mlir::Operation *, llvm::SmallVector<std::pair<mlir::Value, Versions>>>;

  Transposer(mlir::Block &block, GradientBuilder &gradients, TransposeOptions options);

  mlir::LogicalResult run();

  /// What reversing a branch or a loop depends on.
  Slice sliceForReversing(mlir::Operation *op) const;
  /// The two halves of reversing a block.
  Snapshots sweep(mlir::Block &block, const Slice &slice, bool withReplays = false);
  void unwind(mlir::Block &block, const Snapshots &snapshots, GradientBuilder &gradients);

  /// Gradients for code in a new region, starting with those that `tangents` have.
  GradientBuilder fork(mlir::ValueRange tangents, mlir::ValueRange values);
  mlir::InFlightDiagnostic refuse(mlir::Operation *op);

  mlir::ImplicitLocOpBuilder &builder;
  mlir::IRMapping &primals;
  Recomputer recomputer;
  TransposeOptions options;
  /// What the effects and the output of the whole block depend on.
  Slice live;
  /// Of the loops reversed so far.
  int64_t checkpointBytes = 0;

private:
  bool needsReversing(mlir::Operation *op) const;
  llvm::SmallVector<mlir::Value> localsForReversing(mlir::Operation *op) const;
  void reverseEach(tile::EachOp each, GradientBuilder &gradients);
  void reverseIf(mlir::scf::IfOp branch, GradientBuilder &gradients);

  mlir::Block &top;
  GradientBuilder &topGradients;
  bool isSound = true;
};

/// In ReverseLoop.cpp.
void reverseLoop(Transposer &transposer, mlir::LoopLikeOpInterface loop, GradientBuilder &gradients);

llvm::SmallVector<mlir::Value> gradientsOrZero(GradientBuilder &gradients, mlir::ValueRange tangents);
void addGradients(GradientBuilder &gradients, mlir::ValueRange tangents, mlir::ValueRange values);

} // namespace kernelc::grad
