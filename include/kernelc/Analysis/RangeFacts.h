/// What is known of a kernel's integers at each op: from their definitions, the loops and branches around the op, and
/// the checks before it. Values are read as signed.
#pragma once

#include "kernelc/Analysis/Prover.h"
#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "llvm/ADT/DenseSet.h"

namespace kernelc {

class RangeFacts {
public:
  /// Neither a boolean, nor one of the 128-bit integers that launch conditions are computed in.
  static bool isNumber(mlir::Value value);

  /// Calls `visit` for each op in program order. The queries answer for the op being visited, which must stay in place.
  void walk(array::KernelOp kernel, llvm::function_ref<void(mlir::Operation *)> visit);

  bool proves(mlir::Value condition, bool expected = true);
  bool isAtLeast(mlir::Value value, int64_t bound);
  /// Whether a sum, difference or product never wraps.
  bool isExact(mlir::Value value) const { return exactResults.contains(value); }

  /// For a check of an index against an extent: polynomials of values in the prologue, such that the check holds for
  /// all of the loops around it if none is negative.
  std::optional<llvm::SmallVector<Polynomial>> launchConditions(mlir::Value condition);
  /// The `i1` that tells whether one of those is not negative.
  mlir::Value buildLaunchCondition(mlir::OpBuilder &builder, mlir::Location loc, const Polynomial &condition);

  /// By how many steps a value, if it does not wrap, can fall below `laps * period` in the loops around it, or with
  /// `isUpward` reach and pass that. Nothing unless that is a small constant.
  std::optional<int64_t> overshoot(mlir::Value value, mlir::Value period, int64_t laps, bool isUpward);

private:
  using Facts = llvm::SmallVector<Polynomial, 0>;
  struct LoopRange {
    Polynomial first;
    Polynomial last;
  };

  // Walking, and the facts that definitions give.
  void walkBlock(mlir::Block &block, llvm::function_ref<void()> enter);
  void walkRegions(mlir::Operation *op);
  void enterGrid(array::GridOp grid);
  void defineCounter(mlir::Value counter, const Polynomial &first, const Polynomial &end);
  void define(mlir::Value value);
  bool defineAsArithmetic(mlir::Value value);
  bool defineAsCast(mlir::Value value);
  void describe(mlir::Value value);
  void describeExtreme(mlir::Value result, bool isMin, bool isUnsigned);
  void describeChoice(mlir::Value result, mlir::Value condition, mlir::Value whenTrue, mlir::Value whenFalse);
  Prover::Case caseOf(mlir::Value value, const Facts &facts);
  void describeQuotient(mlir::Value result, mlir::Value dividend, const Polynomial &divisor);
  void describeRemainder(mlir::Value result, mlir::Value dividend, mlir::Value divisor, bool isUnsigned);
  Symbol defineAsSymbol(mlir::Value value, Interval range);
  Polynomial formOf(mlir::Value value);
  Polynomial unwrappedFormOf(mlir::Value value);
  bool fits(const Polynomial &form, mlir::Type type);

  // Conditions.
  void assume(mlir::Value condition, bool holds);
  Facts factsOf(mlir::Value condition, bool holds);
  void addFactsOf(mlir::arith::CmpIOp comparison, bool holds, Facts &facts);
  bool provesWithin(mlir::Value condition, bool expected, int &partsLeft);
  bool provesComparison(mlir::arith::CmpIOp comparison, bool expected);
  std::optional<Polynomial> leastInLoops(Polynomial goal);
  std::optional<Polynomial> worstCaseAtLaunch(const Polynomial &form);

  llvm::function_ref<void(mlir::Operation *)> visit;
  Prover prover;
  llvm::SmallVector<mlir::Value> valueOfSymbol;
  /// Each equals its value.
  llvm::DenseMap<mlir::Value, Polynomial> forms;
  /// Of arithmetic that may wrap: each equals its value wherever it fits the type.
  llvm::DenseMap<mlir::Value, Polynomial> unwrappedForms;
  llvm::DenseSet<mlir::Value> exactResults;
  llvm::DenseMap<Symbol, LoopRange> loopRanges;
  Symbol firstSymbolOfGrid = 0;
  /// The conditions in force, and the order in which they came to be.
  llvm::DenseMap<mlir::Value, bool> known;
  llvm::SmallVector<mlir::Value> knownInOrder;
};

} // namespace kernelc
