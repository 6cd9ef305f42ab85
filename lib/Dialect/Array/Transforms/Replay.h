/// Builds the two parts of a scatter from copies of a grid's body that write nothing else.
#pragma once

#include "Scatters.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

namespace kernelc::array {

/// What a gather does about a neighbour that the grid lacks.
enum class Outside : uint8_t {
  /// It runs the body for the nearest point, which needs no masks, and drops the result.
  Clamped,
  /// The same, and it also collects the adds that a clamp or a wrap keeps within their row.
  Folded,
  /// It branches round the body. That suits one which reads its own neighbours, whose places a clamp would hide.
  Skipped
};

/// On the choice of a neighbour that may lie at the other end of the row.
constexpr llvm::StringLiteral wrappedNeighbourMark = "array.wrapped_neighbour";

/// Adds to the element of `point` what its neighbours would have. Of an inner row, all neighbouring rows exist.
void buildGather(IndexBuilder &builder, GridOp grid, const Scatter &scatter, mlir::ValueRange point, bool isInnerRow,
                 Outside outside);

/// Makes the adds of `point` that no gather collects, all of which have a shift that leads out of the grid.
void buildStrays(IndexBuilder &builder, GridOp grid, const Scatter &scatter, mlir::ValueRange point, Outside outside);

} // namespace kernelc::array
