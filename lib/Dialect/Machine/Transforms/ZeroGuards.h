/// Running a gradient's arithmetic without its tests for zero.
///
/// A zero gradient times any slope is zero, so each product is written `g != 0 ? g * slope : 0`. Without the test it is
/// the same number, or else a NaN. Code that looks for NaNs afterwards may therefore drop the tests whose NaN would get
/// that far.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Drops the tests of products that go only into the loop's results and into `machine.increase`. Tells whether it found
/// any.
bool dropZeroGuards(mlir::scf::ForOp loop);

} // namespace kernelc::machine
