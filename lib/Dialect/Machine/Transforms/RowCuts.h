/// Cutting a row of grid points into stretches that run without masks, with one masked step after each.
///
/// A stretch ends where a border test, such as `x < w - 1`, changes its answer, so that all lanes agree on it, and
/// where a remainder such as `x % n` starts again. It starts where the row's first store is aligned.
#pragma once

#include "RowAlignment.h"

namespace kernelc::machine {

class RowCuts {
public:
  using Value = mlir::Value;

  RowCuts(mlir::scf::ForOp points, const Uniformity &uniformity, int64_t lanes);

  bool empty() const { return borders.empty() && !store; }
  bool hasBorders() const { return !borders.empty(); }
  Uniformity withinStretch() const;

  /// Whether the row is long enough to repay a masked step at its start.
  Value buildIsLong(IndexBuilder &builder) const;
  /// Whether it is longer still, so that few plain stores come between those that go past the caches.
  Value buildMayStream(IndexBuilder &builder) const;

  /// Both are i64. The first is a multiple of the lanes, and the second at most those. One of them is not zero.
  struct Lengths {
    Value stretch;
    Value step;
  };
  /// Of what follows `start`, where `left` points remain. With `streams`, a stretch holds whole cache lines.
  Lengths measure(IndexBuilder &builder, Value start, Value left, Value isLong, Value streams) const;

private:
  /// A comparison or a remainder, one of whose operands grows by one along the row.
  struct Border {
    mlir::Operation *op;
    bool isSwapped;
  };

  void findBorders();
  Value buildSpans(IndexBuilder &builder, int64_t periods) const;
  Value pointsThatAgree(IndexBuilder &builder, const Border &border, Value start) const;

  mutable mlir::scf::ForOp points;
  const Uniformity &uniformity;
  int64_t lanes;
  llvm::SmallVector<Border> borders;
  std::optional<RowAlignment> store;
};

} // namespace kernelc::machine
