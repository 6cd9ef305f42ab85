#include "call.h"

/* Tells whether the axis that is `back` before the last has no gaps in any array. With `joins`, it becomes part of the
 * last. */
static bool visit_axis(kci_call *call, uint32_t back, bool joins) {
  uint64_t *next = call->slots + KC_SLOT_FIRST_PARAMETER;
  for (uint32_t i = 0; i < call->kernel->parameter_count; ++i) {
    const kc_parameter_info *parameter = &call->kernel->parameters[i];
    uint64_t *extents = next + 1;
    next += kci_slot_count(parameter);
    if (parameter->joinable_end == 0)
      continue;
    uint64_t *strides = extents + parameter->rank;
    uint32_t last = parameter->joinable_end - 1, axis = last - back;
    if (extents[axis] > 1 && strides[axis] != strides[last] * extents[last])
      return false;
    if (joins) {
      extents[last] *= extents[axis];
      extents[axis] = 1;
      strides[axis] = 0;
    }
  }
  return true;
}

void kci_join_axes(kci_call *call) {
  int64_t *length = &call->plan_results[call->kernel->grid_rank];
  /* The slots have no stride for an axis of one element. */
  if (*length < 2)
    return;
  for (uint32_t back = 1; back < call->kernel->joinable_axes; ++back) {
    int64_t *rows = length - back;
    if (*rows * *length > INT32_MAX || !visit_axis(call, back, false))
      return;
    visit_axis(call, back, true);
    *length *= *rows;
    *rows = 1;
  }
}
