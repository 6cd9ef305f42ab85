/// The order of the passes, as named stages.
#pragma once

#include "mlir/Pass/PassManager.h"

namespace kernelc {

/// What both targets share. Runs on a module of kernels.
void addOptimization(mlir::OpPassManager &passes);

/// The part of the CUDA stage that settles which tiles a program has.
void addTilePreparation(mlir::OpPassManager &kernel);

/// Each of these runs on an optimised module, and leaves only what the printers know.
void addPlanLowering(mlir::OpPassManager &passes);
void addCudaLowering(mlir::OpPassManager &passes);
void addCpuLowering(mlir::OpPassManager &passes, unsigned registerBits);

} // namespace kernelc
