/// The passes over the tile dialect. Passes.td describes each.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace kernelc::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

/// Of a program that is ready to be distributed.
bool fitsSharedMemory(array::KernelOp kernel);

} // namespace kernelc::tile
