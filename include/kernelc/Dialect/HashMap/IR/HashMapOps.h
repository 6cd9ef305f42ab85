/// The hashmap dialect's ops.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "kernelc/Dialect/HashMap/IR/HashMapDialect.h.inc"
#include "kernelc/Dialect/HashMap/IR/HashMapEnums.h.inc"

#include "kernelc/Dialect/HashMap/IR/HashMapInterfaces.h.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/HashMap/IR/HashMapOps.h.inc"

namespace kernelc::hashmap {

/// As `kc::map_outcome` in the generated code.
enum class Outcome : uint8_t {
  Unchanged,
  Changed,
  Full,
  /// The bytes are not those of a map.
  Damaged,
};

} // namespace kernelc::hashmap
