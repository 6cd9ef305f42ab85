/// The C++ expression for each op that has no effect. Scalars use the prelude's `kc::` functions, and vectors `simd::`.
#pragma once

#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace kernelc {

struct Expression {
  /// From the tightest to the loosest. Whatever binds more loosely than a sum gets parentheses inside anything.
  enum class Binding : uint8_t { Primary, Prefix, Product, Sum, Loose };

  std::string text;
  Binding binding = Binding::Primary;

  /// The text, in parentheses if it binds more loosely than `loosest`.
  std::string within(Binding loosest) const { return binding <= loosest ? text : "(" + text + ")"; }
};

struct ExpressionOptions {
  bool cuda = false;
  bool fastmath = false;
};

/// Nothing for an op that is no expression.
std::optional<Expression> spellExpression(mlir::Operation *op, llvm::ArrayRef<Expression> operands,
                                          ExpressionOptions options);

/// `lhs + rhs`, which wraps if they are integers.
Expression spellSum(const Expression &lhs, const Expression &rhs, mlir::Type type);

} // namespace kernelc
