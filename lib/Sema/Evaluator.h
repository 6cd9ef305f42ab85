/// Computes the value of a typed expression at compile time, where it has one.
#pragma once

#include "kernelc/Sema/Tree.h"

#include "llvm/ADT/DenseMap.h"

namespace kernelc::sema {

class Evaluator {
public:
  enum class Failure : uint8_t { NotConstant, DivisionByZero, OutOfBounds, TooLong, EarlierError };

  /// `prepare` checks a function's body if need be, and says whether it may be evaluated. Each step takes from `fuel`.
  Evaluator(std::function<bool(const Function &)> prepare, int64_t &fuel) : prepare(std::move(prepare)), fuel(fuel) {}

  void bind(const Variable &variable, Scalars value) { variables[&variable] = std::move(value); }
  std::optional<Scalars> evaluate(const Expr &expr);

  /// Why and where `evaluate` last gave nothing.
  Failure failure = Failure::NotConstant;
  SourceLoc failureLoc;

private:
  using Result = std::optional<Scalars>;

  Result fail(const Expr &expr, Failure reason = Failure::NotConstant);
  Result evaluateLeaf(const Expr &expr);
  /// `first` is the value of the first operand.
  Result evaluateLink(const Expr &expr, Scalars first);
  Result evaluateOperation(const Expr &expr, Op op, llvm::ArrayRef<Scalars> operands);
  Result evaluateComponent(const Expr &expr, llvm::ArrayRef<Scalars> operands);
  Result evaluateElement(const Expr &expr, const Subscript &subscript);
  Result evaluateCall(const Expr &expr, const Call &call, llvm::ArrayRef<Scalars> operands);
  Result invoke(const Expr &call, const Function &callee, llvm::ArrayRef<Scalars> arguments);
  bool evaluateAll(llvm::ArrayRef<const Expr *> exprs, std::vector<Scalars> &values);
  /// Returns false on failure. `result` is set by a `return`.
  bool run(const Expr &call, const Block &block, Result &result);

  std::function<bool(const Function &)> prepare;
  int64_t &fuel;
  llvm::DenseMap<const Variable *, Scalars> variables;
  int64_t depth = 0;
};

} // namespace kernelc::sema
