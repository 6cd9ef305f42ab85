/// Finds the last axes of a grid that a kernel cannot tell from one long row, as it cannot if it works element by
/// element. Where the arrays have no gaps between their rows, the launcher joins those, and short or odd rows cost
/// nothing.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

struct JoinableAxes {
  /// None, or at least two.
  unsigned count = 0;
  /// For each of the arrays: the number of its axes up to and with the last of them, or 0 if it has none.
  llvm::SmallVector<unsigned> ends;

  bool operator==(const JoinableAxes &other) const = default;
};

/// `arrays` are all of the kernel's.
JoinableAxes findJoinableAxes(array::KernelOp kernel, llvm::ArrayRef<array::ShapedOp> arrays);

} // namespace kernelc
