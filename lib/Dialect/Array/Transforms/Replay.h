/// Builds the two parts of a scatter from copies of a grid's body that write nothing else.
#pragma once

#include "Scatters.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

namespace kernelc::array {

/// Adds to the element of `point` what its neighbours would have. Of an inner row, all neighbouring rows exist.
void buildGather(IndexBuilder &builder, GridOp grid, const Scatter &scatter, mlir::ValueRange point, bool isInnerRow);

/// Makes the adds of `point` that no gather collects, since their shift leads out of the grid.
void buildStrays(IndexBuilder &builder, GridOp grid, const Scatter &scatter, mlir::ValueRange point);

} // namespace kernelc::array
