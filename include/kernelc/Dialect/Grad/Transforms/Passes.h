/// The passes over the grad dialect. Passes.td describes each.
#pragma once

#include "kernelc/Dialect/Grad/IR/GradOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace kernelc::grad {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

/// Attaches `DifferentiableOpInterface` to the ops of each dialect.
void registerArithRules(mlir::DialectRegistry &registry);
void registerMathRules(mlir::DialectRegistry &registry);
void registerArrayRules(mlir::DialectRegistry &registry);
void registerTileRules(mlir::DialectRegistry &registry);
void registerGradRules(mlir::DialectRegistry &registry);

inline void registerDerivativeRules(mlir::DialectRegistry &registry) {
  for (auto *add : {registerArithRules, registerMathRules, registerArrayRules, registerTileRules, registerGradRules})
    add(registry);
}

} // namespace kernelc::grad
