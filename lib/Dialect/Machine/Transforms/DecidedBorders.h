/// What is left of a stencil's body for points that are known to lie away from the ends of their row.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

struct RowEnds {
  bool first, last;
};

/// Copies `points` to just before itself, for points that may be near the given ends only. The tests and clamps that
/// are marked with a shift towards another end are decided, and the code that they rule out is gone.
mlir::scf::ForOp copyForPointsNear(RowEnds ends, mlir::scf::ForOp points);

} // namespace kernelc::machine
