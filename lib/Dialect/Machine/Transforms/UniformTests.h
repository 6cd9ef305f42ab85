/// Keeping out of the masks what all lanes agree on.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// A test such as `y > 0 && x > 0` becomes a branch on `y > 0` around one on `x > 0`, if the side that this doubles is
/// short. Likewise with `||`.
void separateUniformTests(mlir::scf::ForOp points);

} // namespace kernelc::machine
