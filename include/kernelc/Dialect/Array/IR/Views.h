/// Looking through the ops that derive one view from another.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc::array {

/// What is left of a view without its picks, slices and fields.
mlir::Value rootOf(mlir::Value view);

/// One scalar or record, named from its root.
struct Element {
  mlir::Value root;
  /// Null unless the root holds records and the element is part of one. The field's own indices come last.
  FieldOp field;
  llvm::SmallVector<mlir::Value> indices;
};

Element buildElement(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value view, mlir::ValueRange indices);

/// The extent of an axis as the value that it was made from, where the view's origin is in sight.
mlir::Value buildExtent(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value view, unsigned axis, mlir::Type type);

/// Sign-extends or truncates.
mlir::Value buildIntegerCast(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value, mlir::Type type);

mlir::Value buildInteger(mlir::OpBuilder &builder, mlir::Location loc, int64_t value, mlir::Type type);

/// What changes nothing when it is combined in. For the extremes of floats that is NaN, which they ignore.
mlir::Value buildNeutral(mlir::OpBuilder &builder, mlir::Location loc, AtomicKind kind, mlir::Type type);

} // namespace kernelc::array
