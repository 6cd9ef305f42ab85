/// Values that can be computed ahead of the code that they stand in.
#pragma once

#include "mlir/IR/Builders.h"

namespace kernelc {

bool isDefinedOutside(mlir::Value value, mlir::Operation *scope);

/// Whether the values follow from those outside `scope`, and from `given`, by arithmetic that is safe to run anywhere.
bool areComputableOutside(mlir::ValueRange values, mlir::Operation *scope, mlir::ValueRange given = {});

/// Whether the same holds of all that decides if, and how often, `op` runs within `scope`.
bool isReachedByArithmetic(mlir::Operation *op, mlir::Operation *scope, mlir::ValueRange given = {});

/// Moves that arithmetic to just before `scope`.
void moveOutside(mlir::ValueRange values, mlir::Operation *scope);

/// Moves the arithmetic behind a value to before `limit` in its block, and tells whether all of it could go there.
bool computeBefore(mlir::Value value, mlir::Operation *limit);
/// Moves nothing, but adds to `moves`, in order, what would have to move. Tells whether `canMove` allows all of that.
bool findMovesBefore(mlir::Value value, mlir::Operation *limit, llvm::function_ref<bool(mlir::Operation *)> canMove,
                     llvm::SetVector<mlir::Operation *> &moves);

/// Copies the ops in `scope` that a value follows from, unless `copies` has them, and returns the value's copy.
mlir::Value cloneSlice(mlir::OpBuilder &builder, mlir::Value value, mlir::Operation *scope, mlir::IRMapping &copies);

/// The value as it would be with `point` in place of `indices`. Its arithmetic may wrap there.
mlir::Value cloneSliceAt(mlir::OpBuilder &builder, mlir::Value value, mlir::Operation *scope, mlir::ValueRange indices,
                         mlir::ValueRange point);

} // namespace kernelc
