/// What a derivative rule is written against.
#pragma once

#include "kernelc/Dialect/Grad/IR/GradOps.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace kernelc::grad {

/// Builds linear ops just after the op that is being linearised. A null tangent is zero, and builds nothing.
class TangentBuilder {
public:
  using Value = mlir::Value;

  explicit TangentBuilder(mlir::Operation *scope) : builder(scope->getLoc(), scope->getContext()) {}

  static TangentType typeFor(mlir::Type floatType);

  Value of(Value value) const { return tangents.lookup(value); }
  Value orZero(Value value);
  void set(Value value, Value tangent) { tangents[value] = tangent; }

  Value sum(Value lhs, Value rhs);
  Value scale(Value tangent, Value slope);
  Value negate(Value tangent);
  Value choose(Value condition, Value whenTrue, Value whenFalse);
  Value convert(Value tangent, mlir::Type floatType);

  /// The same place in the array's buffer, or null if it has none.
  Value shadowOf(Value view);
  void setShadow(Value root, Value shadow) { shadows[root] = shadow; }

  mlir::ImplicitLocOpBuilder builder;
  /// The stores that other grid points may make to the same element.
  llvm::DenseSet<mlir::Operation *> contestedStores;

private:
  llvm::DenseMap<Value, Value> tangents;
  llvm::DenseMap<Value, Value> shadows;
};

} // namespace kernelc::grad
