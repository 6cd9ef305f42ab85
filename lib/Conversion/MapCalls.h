/// An operation on a map becomes a call of the prelude's probing loop for its types and its use.
#pragma once

#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"

namespace kernelc {

/// With `prefetches`, a call that only asks for the key's first bucket comes first. Once that runs for all SIMD lanes,
/// their cache misses overlap.
void convertMapOp(IndexBuilder &builder, hashmap::MapOpInterface op, mlir::Value address, bool prefetches);

} // namespace kernelc
