/// Sides of branches that cost less than the test of whether any lane takes them.
#pragma once

#include "kernelc/Analysis/Uniformity.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// A test of the point's place mostly passes in some lane, so a short side that only reads along rows need not ask.
void markHarmlessSides(mlir::scf::ForOp points, const Uniformity &uniformity);

} // namespace kernelc::machine
