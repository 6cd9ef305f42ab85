/// A warp whose store straddles two cache lines is up to half again as slow. So the threads of a row start where its
/// first store is aligned, and the last of them come round to the points before that.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

namespace kernelc {

/// How many of a warp's threads are in one row of a large grid.
int64_t lanesInRow(array::GridOp grid);

/// How many points after `point` their store is aligned: an `i32` below that. Null if no store follows the row.
mlir::Value buildStoreLead(IndexBuilder &builder, array::GridOp grid, mlir::ValueRange point);

/// Moves a step below `count` on by `lead`, and round to the start. A count too small for that leaves it as it is.
mlir::Value rotateStep(IndexBuilder &builder, mlir::Value step, mlir::Value lead, mlir::Value count);

/// For the stores of a gather that stay unaligned: as atomics they cost less than a load and a store.
void addInCache(array::GridOp grid);

} // namespace kernelc
