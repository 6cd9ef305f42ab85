/// Which floats, and which arrays, depend on a differentiated input.
#pragma once

#include "kernelc/Dialect/Grad/IR/GradOps.h"

namespace kernelc::grad {

class Activity {
public:
  /// The inputs are the kernel's paired arrays and its `grad.input` or `grad.dual` values.
  explicit Activity(array::KernelOp kernel);
  /// The inputs are the region's arguments.
  explicit Activity(GradientOp gradient);

  /// For a view: whether its array holds such floats.
  bool isActive(mlir::Value value) const;
  /// Whether the op takes such a float, from an operand or from memory, or overwrites one.
  bool involves(mlir::Operation *op) const;

  /// The op whose regions are differentiated.
  mlir::Operation *getScope() const { return scope; }

private:
  void activate(mlir::Value value);
  void propagate();
  void flowInto(mlir::OpOperand &use);

  mlir::Operation *scope;
  llvm::DenseSet<mlir::Value> active;
  llvm::SmallVector<mlir::Value> pending;
};

/// Reports each place where a derivative would be lost, or wrong.
mlir::LogicalResult checkActivity(const Activity &activity);

} // namespace kernelc::grad
