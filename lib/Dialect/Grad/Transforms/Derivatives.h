/// The two steps of reverse mode, for a kernel's grid or for the region of a `grad.gradient`.
#pragma once

#include "Activity.h"
#include "kernelc/Dialect/Grad/IR/GradientBuilder.h"
#include "kernelc/Dialect/Grad/IR/TangentBuilder.h"

namespace kernelc::grad {

/// The inputs have their tangents and buffers in `tangents` already.
void linearize(const Activity &activity, TangentBuilder &tangents);

struct TransposeOptions {
  /// A tangent whose gradient is set in the builder, if the block has a result.
  mlir::Value output;
  /// Keeps as few checkpoints as will do, since they are loop state to a further derivative.
  bool compact = false;
};

/// Builds the backward code of a linearised block, which is left as it is.
mlir::LogicalResult transpose(mlir::Block &block, GradientBuilder &gradients, TransposeOptions options = {});

} // namespace kernelc::grad
