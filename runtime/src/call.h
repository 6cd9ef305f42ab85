/* One launch's arguments: checked, spread over slots, and summed up for the choice of a variant. */
#pragma once

#include "map.h"
#include "texture.h"

static inline int64_t kci_min(int64_t a, int64_t b) { return a < b ? a : b; }

static inline int64_t kci_max(int64_t a, int64_t b) { return a > b ? a : b; }

/* Both are positive. */
static inline int64_t kci_divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

typedef struct kci_call {
  const kc_kernel_info *kernel;
  kc_fault_record fault; /* Of the plan, and of a run on the CPU. */
  const int64_t *grid;   /* The points along each axis. */
  int64_t point_count;
  int64_t residual_bytes;
  bool fast;          /* The arguments suit the fast variants... */
  bool fast_for_cuda; /* ...and meet the further needs of the one for CUDA. */
  uint64_t slots[KC_MAX_SLOTS + KC_BAND_SLOTS];
  int64_t plan_results[1 + KC_MAX_GRID_RANK + KC_MAX_SLOTS];
} kci_call;

static inline bool kci_is_absent(const kc_parameter_info *parameter, const kc_array *array) {
  return (parameter->use & KC_USE_DERIVATIVE) && !array->data;
}

/* An argument that has been checked, as its parameter sees it: the bytes of structs become structs. */
static inline kc_array kci_view_as(const kc_parameter_info *parameter, const kc_array *array) {
  kc_array view = *array;
  view.dtype = parameter->dtype;
  view.rank = (int32_t)parameter->rank;
  view.struct_size = parameter->dtype == KC_STRUCT ? parameter->element_size : 0;
  return view;
}

/* An array, a map, a texture or a surface. */
static inline bool kci_has_axes(const kc_parameter_info *parameter) {
  return parameter->kind != KC_PARAMETER_VALUE && parameter->kind != KC_PARAMETER_RESIDUALS;
}

static inline bool kci_takes_texture(const kc_parameter_info *parameter) {
  return parameter->kind == KC_PARAMETER_TEXTURE || parameter->kind == KC_PARAMETER_SURFACE;
}

static inline size_t kci_slot_count(const kc_parameter_info *parameter) {
  if (parameter->kind == KC_PARAMETER_VALUE)
    return parameter->scalar_count;
  return 1 + 2 * parameter->rank + kci_takes_texture(parameter);
}

static inline const kc_texture *kci_texture_at(const void *argument) { return *(const kc_texture *const *)argument; }

/* The memory of a checked argument with axes, as an array. */
static inline kc_array kci_memory_of(const kc_parameter_info *parameter, const void *argument) {
  if (kci_takes_texture(parameter))
    return kci_texture_at(argument)->texels;
  return parameter->kind == KC_PARAMETER_MAP ? kci_words_of(argument) : kci_view_as(parameter, argument);
}

/* Checks each argument by itself, and runs the plan. `global_addresses` has those of the module's globals on a GPU, and
 * is null for the CPU. */
kc_status kci_plan_call(kci_call *call, kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments,
                        const uintptr_t *global_addresses);

/* The further checks of a planned call of a derivative: the residuals, and overlap. */
kc_status kci_check_derivative(const kci_call *call, kc_stream *stream, const void *const *arguments);

/* The check of overlap alone. It serves for a primal too, and tells whether its derivatives would be refused. */
kc_status kci_check_overlap(const kc_kernel_info *kernel, const void *const *arguments);

/* kc_residual_bytes, for a kernel that has a gradient. */
kc_status kci_count_residual_bytes(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments,
                                   size_t *bytes);

/* Makes one row of as many of the kernel's `joinable_axes` as the arrays allow. The grid is not empty. */
void kci_join_axes(kci_call *call);

/* All that comes before a launch. */
static inline kc_status kci_prepare_call(kci_call *call, kc_stream *stream, const kc_kernel_info *kernel,
                                         const void *const *arguments, const uintptr_t *global_addresses) {
  KCI_TRY(kci_plan_call(call, stream, kernel, arguments, global_addresses));
  if (kernel->role != KC_ROLE_PRIMAL)
    KCI_TRY(kci_check_derivative(call, stream, arguments));
  if (kernel->joinable_axes > 0 && call->fast && call->point_count > 0)
    kci_join_axes(call);
  return KC_OK;
}
