/// Running a loop some trips at a time.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Wraps the loop in one that goes from `lower` to `end` in steps of `length`, and puts a copy after that for the trips
/// from `end` on. Returns where a chunk starts; the caller is to set the loop's bounds from it.
mlir::Value loopOverChunks(mlir::scf::ForOp loop, mlir::Value lower, mlir::Value end, int64_t length);

} // namespace kernelc::machine
