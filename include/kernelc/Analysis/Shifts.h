/// The indices by which a stencil reaches the neighbours of its grid point.
#pragma once

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// How far a neighbour may be.
constexpr int64_t maxShift = 16;

/// The value of a form that is a constant within `maxShift` of zero.
std::optional<int64_t> asShift(const Polynomial &form);

/// An index has the shift `s` along an axis if it equals the point's own `x` plus `s` wherever `x + s` is within the
/// grid. Beyond the border it may be clamped, wrapped or mirrored.
class Shifts {
public:
  /// Of a `min`, a `max` or a choice: its shift, and the operand that it passes on within the grid.
  struct Border {
    int64_t shift;
    unsigned operand;
  };

  /// Of a comparison: its outcome at every point from which `shift` stays within the grid.
  struct Test {
    int64_t shift;
    bool outcome;
  };

  /// Of an access: the shift of the one index that moves along the axis, and the slack in its extent.
  struct Access {
    int64_t shift;
    int64_t slack;
  };

  Shifts(array::GridOp grid, unsigned axis);

  std::optional<int64_t> shiftOf(mlir::Value index);
  std::optional<Border> asBorder(mlir::Operation *op);
  std::optional<Test> asTest(mlir::arith::CmpIOp test);
  std::optional<Access> asShifted(array::AccessOpInterface access, const Uniformity &alongAxis);

  /// By how much an extent exceeds the grid's upper bound, if the axis lies within it and fills nearly all of it.
  std::optional<int64_t> slackIn(mlir::Value extent);

private:
  /// The sign of a difference wherever that is not zero.
  struct Order {
    int sign;
    bool mayBeEqual;
  };

  std::optional<Border> findBorder(mlir::Operation *op);
  /// These answer for the points from which `shift` stays within the grid.
  std::optional<bool> decide(mlir::Value condition, int64_t shift, unsigned depth = 0);
  std::optional<bool> decide(mlir::arith::CmpIPredicate predicate, mlir::Value lhs, mlir::Value rhs, int64_t shift);
  std::optional<Order> orderOf(mlir::Value index, mlir::Value limit, int64_t shift);

  AffineForms forms;
  Polynomial own;
  Polynomial upper;
  /// Nothing is known of a border unless this is small and not negative.
  std::optional<int64_t> lower;
  mlir::Type type;
  llvm::DenseMap<mlir::Operation *, std::optional<Border>> borders;
};

/// These leave what is known along a row on the op, for the passes that no longer see the grid.
void markShift(mlir::Operation *op, Shifts::Border border);
void markShift(mlir::Operation *op, Shifts::Test test);

} // namespace kernelc
