/// The passes that lower the array dialect. Passes.td describes each.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace kernelc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernelc/Dialect/ConversionPasses.h.inc"

} // namespace kernelc
