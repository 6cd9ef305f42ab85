/// Which strides a fast variant takes for granted.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// The first of the axes whose strides are constants: the last one, and those before it for as long as what follows
/// them is small and constant, like the components of a vector. Slices of rows keep the fast variant that way.
unsigned packedFrom(array::ShapedOp array);

} // namespace kernelc
