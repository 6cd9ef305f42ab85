/// Loops whose trips can be reversed in any order.
#pragma once

#include "Slice.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

#include <optional>

namespace kernelc::grad {

/// If every tangent that the loop carries is only added to, and so has the same gradient on every trip, and no trip's
/// transpose touches a buffer in a way that another's could notice: the result that each of `carried` ends as.
std::optional<llvm::SmallVector<mlir::Value>> resultsIfOnlyAccumulating(mlir::LoopLikeOpInterface loop,
                                                                        mlir::ValueRange carried, const Slice &slice);

} // namespace kernelc::grad
