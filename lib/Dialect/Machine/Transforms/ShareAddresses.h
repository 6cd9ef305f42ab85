#pragma once

#include "mlir/IR/Region.h"

namespace kernelc::machine {

/// Gives the loads and stores of a block that lie close together one address, and a constant from there, which a GPU's
/// instruction holds. The CUDA compiler cannot, since their 32-bit offsets may wrap for all it knows.
void shareAddresses(mlir::Region &region);

} // namespace kernelc::machine
