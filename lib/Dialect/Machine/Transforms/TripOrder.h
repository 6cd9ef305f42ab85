/// Whether the values that a loop carries depend on the order of its trips.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Whether the loop does nothing with each of them but add to it, in a way that may round differently in another order.
bool carriesOnlyFreeSums(mlir::scf::ForOp loop);

} // namespace kernelc::machine
