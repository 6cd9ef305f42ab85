/// Lower bounds on floats.
#pragma once

#include "mlir/IR/Value.h"

namespace kernelc {

/// Whether an f32 is, unless it is NaN, at least the smallest normal number: `dot(d, d) + 0.01` is.
bool isPositiveNormal(mlir::Value value);

} // namespace kernelc
