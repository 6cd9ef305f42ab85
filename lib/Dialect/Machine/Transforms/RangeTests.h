/// One comparison for a test of the point's place in its row.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// A branch on a test such as `x > 0 && x < w - 1` gets one unsigned comparison instead. The loop's own bounds go into
/// it too, so it fails in the idle lanes. The loop must be over a whole row.
void joinRangeTests(mlir::scf::ForOp points);

} // namespace kernelc::machine
