/// The passes over the array dialect. Passes.td describes each.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace kernelc::array {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

/// On a branch that only skips an empty loop.
constexpr llvm::StringLiteral loopGuardMark = "array.loop_guard";

} // namespace kernelc::array
