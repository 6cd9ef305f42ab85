/// Making contiguous accesses of the strided ones that vectors and structs leave in SIMD code.
#pragma once

#include "mlir/IR/Operation.h"

namespace kernelc::machine {

/// Where the accesses of a block reach all the components of each lane's element, they become one. `scope` is in a fast
/// variant.
void combineComponents(mlir::Operation *scope);

/// Lets the stores that fill cache lines in a loop over points go past the caches, if `streams` holds.
void streamStores(mlir::Operation *loop, mlir::Value streams);

/// A plain store has to read its line first, and among streaming ones the hardware does not see that coming. So a step,
/// or each trip of a loop, prefetches what will be stored `distance` points later.
void prefetchStores(mlir::Operation *step, mlir::Value isWanted, mlir::Value distance);

} // namespace kernelc::machine
