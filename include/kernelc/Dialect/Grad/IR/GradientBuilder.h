/// What a linear op's transpose is written against.
#pragma once

#include "kernelc/Dialect/Grad/IR/GradOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace kernelc::grad {

/// Builds the backward code of one run of a block.
class GradientBuilder {
public:
  GradientBuilder(mlir::ImplicitLocOpBuilder &builder, mlir::IRMapping &primals) : builder(builder), primals(primals) {}

  /// An ordinary value of the linearised code, as the backward pass has computed it again.
  mlir::Value primal(mlir::Value value) const { return primals.lookupOrDefault(value); }
  llvm::SmallVector<mlir::Value> primal(mlir::ValueRange values) const;

  /// What has flowed back to a tangent so far, or null if nothing has.
  mlir::Value gradientOf(mlir::Value tangent) const { return gradients.lookup(tangent); }
  mlir::Value gradientOrZero(mlir::Value tangent);
  void add(mlir::Value tangent, mlir::Value gradient);
  void set(mlir::Value tangent, mlir::Value gradient) { gradients[tangent] = gradient; }

  mlir::ImplicitLocOpBuilder &builder;
  mlir::IRMapping &primals;

private:
  llvm::DenseMap<mlir::Value, mlir::Value> gradients;
};

} // namespace kernelc::grad
