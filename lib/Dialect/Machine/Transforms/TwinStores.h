/// One store in place of two under opposite masks.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Where both sides of a branch end by storing to the same element, they give the value to a store after it instead.
void mergeTwinStores(mlir::scf::ForOp points);

} // namespace kernelc::machine
