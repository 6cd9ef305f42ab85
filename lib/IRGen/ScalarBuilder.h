/// Builds the ops for single scalars. MLIR's integers have no sign, so the language's kind of scalar comes along.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"
#include "kernelc/Sema/Tree.h"

#include "mlir/IR/Builders.h"

namespace kernelc::irgen {

using mlir::Value;
using Values = llvm::SmallVector<Value, 4>;

struct Scalar {
  Value value;
  ScalarKind kind = ScalarKind::Bool;
};

class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit ScalarBuilder(mlir::MLIRContext *context) : ImplicitLocOpBuilder(mlir::UnknownLoc::get(context), context) {}

  mlir::Location locate(SourceLoc loc);
  void moveTo(SourceLoc loc) { setLoc(locate(loc)); }

  mlir::Type scalarType(ScalarKind kind);
  array::ViewType viewType(sema::Type array);
  /// One view for an array, one tensor for a tile, and the scalars of anything else.
  llvm::SmallVector<mlir::Type> flatTypes(sema::Type type);

  Scalar constant(ScalarKind kind, uint64_t bits);
  /// A scalar or a tile.
  Value zero(mlir::Type type);
  /// `op` is neither `Convert` nor `Bitcast`. A division comes with its check.
  Scalar apply(sema::Op op, llvm::ArrayRef<Scalar> operands);
  Scalar convert(Scalar from, ScalarKind to);
  Scalar bitcast(Scalar from, ScalarKind to);
  Value select(Value condition, Value whenTrue, Value whenFalse);
  Value both(Value first, Value second) { return mlir::arith::AndIOp::create(*this, first, second); }
  Value negation(Value condition) { return apply(sema::Op::Not, {{condition, ScalarKind::Bool}}).value; }

  /// Any integer as the narrowest of i32, i64 and u64 that holds its values.
  Scalar asIndex(Scalar integer);
  /// Compares the bits of two indices as unsigned numbers, so that a negative one is larger than any extent.
  Value compareIndices(sema::Op comparison, Scalar lhs, Scalar rhs);
  /// Faults unless `condition` holds. Each `{}` in `message` shows one of the integers in `values`.
  void check(array::CheckKind kind, Value condition, const llvm::Twine &message, llvm::ArrayRef<Scalar> values = {});

private:
  Value applyToIntegers(sema::Op op, ScalarKind kind, Value a, Value b);
  Value applyToFloats(sema::Op op, Value a, Value b, Value c);
  Value compare(sema::Op op, ScalarKind kind, Value a, Value b);
  Value divide(sema::Op op, ScalarKind kind, Value a, Value b);
  Value resize(Scalar from, ScalarKind to);
};

/// The value of an integer, if an `arith.constant` makes it.
std::optional<int64_t> constantValue(Value value);

/// The extents of an array's view that come after its own: those of a vector or matrix.
inline llvm::ArrayRef<int64_t> componentShape(sema::Type array) { return array->element->shape; }

/// Of an array whose extents are all constant, with the axes of its components.
llvm::SmallVector<int64_t> fullShape(sema::Type array);

} // namespace kernelc::irgen
