/// Values that can be computed ahead of the code that they stand in.
#pragma once

#include "mlir/IR/Operation.h"

namespace kernelc {

bool isDefinedOutside(mlir::Value value, mlir::Operation *scope);

/// Whether the values follow from those outside `scope`, and from `given`, by arithmetic that is safe to run anywhere.
bool areComputableOutside(mlir::ValueRange values, mlir::Operation *scope, mlir::ValueRange given = {});

/// Moves that arithmetic to just before `scope`.
void moveOutside(mlir::ValueRange values, mlir::Operation *scope);

} // namespace kernelc
