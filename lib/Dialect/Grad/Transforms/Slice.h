/// The part of some linearised code that chosen values and ops depend on.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace kernelc::grad {

/// It follows operands, the conditions and bounds of enclosing code, and the writes to local arrays. It stops at a
/// residual, and at the edge of the scope.
class Slice {
public:
  explicit Slice(mlir::Operation *scope) : scope(scope) {}

  void add(mlir::Value value);
  void add(mlir::Operation *op);
  /// Adds what writes a local array.
  void addContentsOf(mlir::Value local);

  bool contains(mlir::Value value) const { return values.contains(value); }
  bool contains(mlir::Operation *op) const { return ops.contains(op); }
  llvm::SmallVector<mlir::Value> filter(mlir::ValueRange candidates, bool tangents) const;

  /// The local arrays whose contents are read, apart from buffers of tangents.
  llvm::ArrayRef<mlir::Value> getLocals() const { return locals.getArrayRef(); }
  /// The tangents from outside the scope that its regions use.
  llvm::SmallVector<mlir::Value> outerTangents() const;

private:
  void addOperandsOf(mlir::Operation *op);
  void addWritersOf(mlir::Value local);

  mlir::Operation *scope;
  llvm::DenseSet<mlir::Value> values;
  llvm::DenseSet<mlir::Operation *> ops;
  llvm::DenseSet<mlir::Value> followed;
  llvm::SetVector<mlir::Value> locals;
};

} // namespace kernelc::grad
