/// A comparison of integers, with the lesser side on the left.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kernelc {

/// `lhs < rhs`, `lhs <= rhs`, `lhs == rhs` or `lhs != rhs`.
struct Comparison {
  using Predicate = mlir::arith::CmpIPredicate;

  mlir::Value lhs;
  mlir::Value rhs;
  Predicate predicate;

  Comparison(mlir::arith::CmpIOp op, bool holds)
      : lhs(op.getLhs()), rhs(op.getRhs()),
        predicate(holds ? op.getPredicate() : mlir::arith::invertPredicate(op.getPredicate())) {
    static constexpr std::pair<Predicate, Predicate> mirrors[] = {{Predicate::sgt, Predicate::slt},
                                                                  {Predicate::sge, Predicate::sle},
                                                                  {Predicate::ugt, Predicate::ult},
                                                                  {Predicate::uge, Predicate::ule}};
    for (auto [greater, less] : mirrors) {
      if (predicate == greater) {
        predicate = less;
        std::swap(lhs, rhs);
      }
    }
  }

  bool isUnsigned() const { return predicate == Predicate::ult || predicate == Predicate::ule; }
  int64_t gap() const { return predicate == Predicate::slt || predicate == Predicate::ult ? 1 : 0; }
};

} // namespace kernelc
