/// The passes over the machine dialect. Passes.td describes each.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace kernelc::machine {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

} // namespace kernelc::machine
