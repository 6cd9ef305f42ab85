/// Where along a row of grid points an access reaches the start of a cache line.
#pragma once

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

class RowAlignment {
public:
  static std::optional<RowAlignment> ofFirstStore(mlir::scf::ForOp points, const Uniformity &uniformity);
  /// The same, unless an array is read in so many rows that aligning its loads gains more.
  static std::optional<RowAlignment> ofBusiestArray(mlir::scf::ForOp points, const Uniformity &uniformity);

  /// After so many points the access is aligned alike.
  int64_t period() const;
  /// An i64, modulo the period. An array of pairs that starts in the middle of one never gets there, and stops just
  /// short.
  mlir::Value pointsUntilAligned(IndexBuilder &builder, mlir::Value start) const;

private:
  RowAlignment(mlir::scf::ForOp points, AccessOpInterface access, int64_t stride);

  mlir::scf::ForOp points;
  mutable AccessOpInterface access;
  /// The bytes from one point to the next, and from the start of a point's element to the access.
  int64_t pointBytes;
  int64_t componentBytes;
};

} // namespace kernelc::machine
