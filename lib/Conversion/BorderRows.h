/// The few rows of a grid that have a body of their own, with the tests that the inner rows are spared.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "mlir/IR/OwningOpRef.h"

namespace kernelc {

class BorderRows {
public:
  /// Leaves the grid with the body of its inner rows. Null if all rows have the same.
  static std::unique_ptr<BorderRows> takeFrom(array::GridOp grid);

  /// `row` has an index for each axis but the last.
  mlir::Value buildIsInner(mlir::OpBuilder &builder, mlir::ValueRange row) const;
  /// With the body of the border rows alone, or else with both and their test.
  array::GridOp cloneGrid(mlir::OpBuilder &builder) const;
  array::GridOp cloneWithInnerRows(mlir::OpBuilder &builder) const;

private:
  mlir::OwningOpRef<array::GridOp> original;
};

} // namespace kernelc
