/// Which offsets are multiples of a power of two, or would be if the launch's strides were.
#pragma once

#include "kernelc/Analysis/AffineForms.h"

#include "mlir/IR/Operation.h"

namespace kernelc {

/// The greatest power of two that is known to divide a value, up to 2^16.
int64_t knownFactor(mlir::Value value);

/// The values from outside `scope` that have to be multiples of `factor` for `form` to be one; none if that is not
/// enough. Only multipliers of something inside are asked for: a stride is often round, a lone offset is not.
std::optional<llvm::SmallVector<mlir::Value>> conditionsForFactor(const AffineForms &forms, const Polynomial &form,
                                                                  int64_t factor, mlir::Operation *scope);

} // namespace kernelc
