/// On a GPU, texels are reached through objects rather than pointers.
#pragma once

#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

namespace kernelc {

/// `op` is an `array.load` or `array.store` of a texture or a surface. Builds what takes its place.
void convertTexelAccess(IndexBuilder &builder, array::AccessOpInterface op, mlir::Value object);

/// `object` is the one that filters.
void convertSample(IndexBuilder &builder, array::SampleOp sample, mlir::Value object);

} // namespace kernelc
