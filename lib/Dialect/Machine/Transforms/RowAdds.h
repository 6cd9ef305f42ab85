/// Turning the overlapping adds of a stretch of points, as in the gradient of a stencil, into one add for each element.
///
///     du[x - 1] += a; du[x] += b; du[x + 1] += c;
///
/// Each of these would have to wait until the store before it had reached the cache. Instead the values are shifted
/// across the lanes and summed, and what is shifted out goes to the next step.
#pragma once

#include "LaneMapper.h"
#include "RowAccesses.h"

namespace kernelc::machine {

class RowAdds {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;

  RowAdds(IndexBuilder &builder, mlir::scf::ForOp points, const Uniformity &uniformity, int64_t lanes);

  /// What one step passes to the next, as it is before the first.
  Values nothing();
  /// Before the code of a step: has the mapper collect the values.
  void collect(LaneMapper &mapper);
  /// After it: adds them, and returns what is to be passed on.
  Values add(Value first, mlir::ValueRange passed);
  /// After the last step.
  void finish(Value end, mlir::ValueRange passed) { addShifted(end, passed, nothing()); }

private:
  void addShifted(Value first, mlir::ValueRange earlier, mlir::ValueRange current);
  Value zeros(AccessOpInterface add);

  IndexBuilder &builder;
  mlir::scf::ForOp points;
  int64_t lanes;
  llvm::SmallVector<RowAccesses> rows;
  Values sums;
};

} // namespace kernelc::machine
