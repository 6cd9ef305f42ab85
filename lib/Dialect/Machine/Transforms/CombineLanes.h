/// Making contiguous accesses of the strided ones that vectors and structs leave in SIMD code.
#pragma once

#include "mlir/IR/Operation.h"

namespace kernelc::machine {

/// Where the accesses of a block reach all the components of each lane's element, they become one. `scope` is in a fast
/// variant.
void combineComponents(mlir::Operation *scope);

/// Lets the stores that fill cache lines in a loop over points go past the caches, if `streams` holds.
void streamStores(mlir::Operation *loop, mlir::Value streams);

/// The stores of a masked step between such loops would each miss the cache, and hold up all that follow. So if
/// `streams` holds, each prefetches for the step that is `distance` points later.
void prefetchUnstreamedStores(mlir::Operation *step, mlir::Value streams, mlir::Value distance);

} // namespace kernelc::machine
