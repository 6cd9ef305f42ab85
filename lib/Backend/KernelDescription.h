/// What the launcher has to know of an optimised kernel.
#pragma once

#include "kernelc/Interface/GeneratedCode.h"

#include "mlir/IR/BuiltinOps.h"

namespace kernelc {

/// Fills in all of `kernels` and `globals` but the names of functions and variables, and numbers the fault sites.
GeneratedCode describeKernels(mlir::ModuleOp module);

} // namespace kernelc
