#include "kernelc/Interface/Slots.h"

#include "kernelc/Interface/Types.h"

#include <kernelc/abi.h>

namespace kernelc {
namespace {

void appendScalars(const ValueType &type, int64_t offset, const ModuleInterface &module,
                   std::vector<ScalarPlace> &scalars) {
  if (type.structIndex) {
    for (const FieldInterface &field : module.structs[*type.structIndex].fields)
      appendScalars(field.type, offset + field.offset, module, scalars);
    return;
  }
  int64_t size = scalarSize(type.scalar);
  for (int64_t at = 0, end = sizeOf(type, module); at < end; at += size)
    scalars.push_back({offset + at, size});
}

} // namespace

std::vector<ScalarPlace> scalarsOf(const ValueType &type, const ModuleInterface &module) {
  std::vector<ScalarPlace> scalars;
  appendScalars(type, 0, module, scalars);
  return scalars;
}

std::vector<Slot> slotsOf(const KernelInterface &kernel, const ModuleInterface &module) {
  std::vector<Slot> slots(KC_SLOT_FIRST_PARAMETER);
  slots[KC_SLOT_FAULT_RECORD].role = Slot::Role::FaultRecord;
  slots[KC_SLOT_FAULT_TAG].role = Slot::Role::FaultTag;
  slots[KC_SLOT_SEPARATE].role = Slot::Role::Separate;
  slots[KC_SLOT_EXCLUSIVE].role = Slot::Role::Exclusive;

  for (const ParameterInterface &parameter : kernel.parameters) {
    if (parameter.kind == ParameterInterface::Kind::Value) {
      for (ScalarPlace scalar : scalarsOf(parameter.type, module))
        slots.push_back({Slot::Role::Value, &parameter, scalar.offset});
      continue;
    }
    if (parameter.kind == ParameterInterface::Kind::Residuals) {
      slots.push_back({Slot::Role::Residuals, &parameter});
      continue;
    }
    slots.push_back({Slot::Role::Address, &parameter});
    for (Slot::Role role : {Slot::Role::Extent, Slot::Role::Stride})
      for (unsigned axis = 0; axis < fullRank(parameter); ++axis)
        slots.push_back({role, &parameter, axis});
    if (parameter.hasTexels())
      slots.push_back({Slot::Role::Sampler, &parameter});
  }
  return slots;
}

bool fitsInSlots(const KernelInterface &kernel, const ModuleInterface &module) {
  // A scalar and the padding after it take at most eight bytes, so a larger value is not worth listing.
  for (const ParameterInterface &parameter : kernel.parameters)
    if (parameter.kind == ParameterInterface::Kind::Value && sizeOf(parameter.type, module) > 8 * KC_MAX_SLOTS)
      return false;
  return slotsOf(kernel, module).size() <= KC_MAX_SLOTS;
}

} // namespace kernelc
