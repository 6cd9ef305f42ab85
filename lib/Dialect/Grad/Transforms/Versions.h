/// Saving and restoring local arrays, which the backward pass needs as they were at earlier times.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace kernelc::grad {

/// Room for some versions of a local array of the linearised code, or of a scalar.
class Versions {
public:
  Versions(mlir::ImplicitLocOpBuilder &builder, mlir::Value original, int64_t count);

  /// Of one version.
  static int64_t bytesOf(mlir::Value original);

  /// `current` is the recomputed array or scalar.
  void save(mlir::Value version, mlir::Value current) const;
  /// Returns the scalar, or fills the array and returns that.
  mlir::Value restore(mlir::Value version, mlir::Value current) const;

private:
  void copy(mlir::Value to, mlir::Value from) const;

  mlir::ImplicitLocOpBuilder *builder;
  /// Null for a scalar.
  array::LocalOp original;
  mlir::Value storage;
};

bool holdsVersions(array::LocalOp local);

/// Refuses a kernel whose versions, with its other local arrays, take too much of a grid point's stack.
mlir::LogicalResult checkVersionsFit(array::KernelOp kernel);

} // namespace kernelc::grad
