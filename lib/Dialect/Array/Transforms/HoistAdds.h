/// Summing in a register what the trips of a loop add to one element.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc::array {

/// The sum is added after the loop, so this is only for memory that the kernel does nothing with but add to. The
/// kernel's arrays must be separate.
void hoistAdds(KernelOp kernel);

} // namespace kernelc::array
