/// Integers as polynomials of the values that they are added and multiplied from.
#pragma once

#include "kernelc/Analysis/Polynomial.h"

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

#include <map>

namespace kernelc {

/// The result of a constant, a sum, a difference, a product or a constant left shift, before any wrapping.
std::optional<Polynomial> evaluateArithmetic(mlir::Value value, llvm::function_ref<Polynomial(mlir::Value)> formOf);

/// A form equals its value modulo 2^width. That needs no knowledge of overflow, and is enough to tell that two values
/// are equal, differ or lie side by side; `RangeFacts` knows their order.
class AffineForms {
public:
  Polynomial formOf(mlir::Value value);
  Symbol symbolOf(mlir::Value value);
  mlir::Value valueOf(Symbol symbol) const { return values[symbol]; }

private:
  /// A minimum or a maximum, by its name, its type and its operands.
  using Extreme = std::tuple<const void *, const void *, Polynomial, Polynomial>;

  Polynomial formOfSymbol(mlir::Value value);

  std::map<Extreme, Symbol> extremes;
  llvm::DenseMap<mlir::Value, Polynomial> forms;
  llvm::DenseMap<mlir::Value, Symbol> symbols;
  llvm::SmallVector<mlir::Value> values;
};

} // namespace kernelc
