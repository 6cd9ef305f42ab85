/// How values differ between neighbouring grid points that run side by side.
#pragma once

#include "mlir/IR/Block.h"
#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

#include <optional>

namespace kernelc {

/// A value is uniform (the same for all points that reach it together), strided (an integer that grows by a constant
/// from each point to the next, modulo its width) or varying. In a loop that points leave at different times, a counter
/// stays uniform, and only the loop's results vary.
class Uniformity {
public:
  /// Strides that the caller sees to.
  using Given = llvm::DenseMap<mlir::Value, int64_t>;

  /// `index` is an argument of the block to analyse. It grows by one; the other arguments, and all outside, are
  /// uniform.
  explicit Uniformity(mlir::BlockArgument index, Given given = Given());

  /// Zero if uniform, none if varying.
  std::optional<int64_t> strideOf(mlir::Value value) const;
  bool isUniform(mlir::Value value) const { return strideOf(value) == 0; }
  bool isVarying(mlir::Value value) const { return !strideOf(value); }
  bool areUniform(mlir::ValueRange values) const;

private:
  using Stride = std::optional<int64_t>;

  void analyze(mlir::Block &block);
  void analyze(mlir::Operation *op);
  Stride strideOfResult(mlir::Operation *op) const;
  /// Merges what flows into values that have several sources, and tells whether any changed.
  bool merge(mlir::ValueRange targets, mlir::ValueRange sources);
  void setVarying(mlir::ValueRange values);

  mlir::Value index;
  Given given;
  llvm::DenseMap<mlir::Value, Stride> strides;
};

/// The terms of a condition that is a chain of `and`s, or else of `or`s. A uniform part stays in one piece.
llvm::SmallVector<mlir::Value> splitIntoTerms(mlir::Value condition, bool isConjunction, const Uniformity &uniformity);

/// As it is for most of the points that a GPU thread takes together: the clamps marked with a shift change nothing.
Uniformity alongJammedRow(mlir::BlockArgument index);

} // namespace kernelc
