/// The grad dialect: its types, its ops, and what derivative rules are written against.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "mlir/Interfaces/ViewLikeInterface.h"

namespace kernelc::grad {

class GradientBuilder;
class TangentBuilder;

/// Unit attributes on the kernels that are to become derivatives.
constexpr llvm::StringLiteral reverseMark = "grad.reverse";
constexpr llvm::StringLiteral forwardMark = "grad.forward";

inline bool isDerivative(array::KernelOp kernel) {
  return kernel->hasAttr(reverseMark) || kernel->hasAttr(forwardMark);
}

/// The type that derivatives of a float are computed in: f32 for half floats.
mlir::Type derivativeType(mlir::Type floatType);

mlir::Value buildFloatCast(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value, mlir::Type type);

} // namespace kernelc::grad

#include "kernelc/Dialect/Grad/IR/GradDialect.h.inc"
#include "kernelc/Dialect/Grad/IR/GradInterfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "kernelc/Dialect/Grad/IR/GradTypes.h.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Grad/IR/GradOps.h.inc"
