/// How a kernel's arguments are spread over 64-bit slots; see `kernelc/abi.h`.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"

namespace kernelc {

struct ScalarPlace {
  int64_t offset = 0;
  int64_t size = 0;
};

/// Every scalar of a value, in the order of its slots.
std::vector<ScalarPlace> scalarsOf(const ValueType &type, const ModuleInterface &module);

/// Of an array, with the axes of a vector or matrix.
inline unsigned fullRank(const ParameterInterface &array) { return array.extents.size() + array.type.shape.size(); }

struct Slot {
  enum class Role : uint8_t {
    FaultRecord,
    FaultTag,
    Separate,
    Exclusive,
    Value,
    Address,
    Extent,
    Stride,
    Residuals,
    Sampler
  };
  Role role;
  /// Null for the slots that come before the parameters.
  const ParameterInterface *parameter = nullptr;
  /// The byte offset of a value's scalar, or the axis of an extent or a stride.
  int64_t place = 0;
};

std::vector<Slot> slotsOf(const KernelInterface &kernel, const ModuleInterface &module);

/// Whether the kernel needs at most `KC_MAX_SLOTS`. Quick, however large its parameters are.
bool fitsInSlots(const KernelInterface &kernel, const ModuleInterface &module);

} // namespace kernelc
