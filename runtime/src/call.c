#include "call.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct access {
  kci_range range;
  bool written;
} access;

/* What is learnt from the arguments, one after another. */
typedef struct binding {
  kci_call *call;
  kc_stream *stream;
  uint64_t *next_slot;
  bool packed;
  bool separate;
  size_t access_count;
  access accesses[KC_MAX_SLOTS];
} binding;

static void bind_value(binding *binding, const kc_parameter_info *parameter, const char *value) {
  for (uint32_t i = 0; i < parameter->scalar_count; ++i) {
    const char *scalar = value + parameter->scalars[i].offset;
    uint64_t slot = 0;
    /* Constant sizes make these plain loads. */
    switch (parameter->scalars[i].size) {
    case 1:
      memcpy(&slot, scalar, 1);
      break;
    case 2:
      memcpy(&slot, scalar, 2);
      break;
    case 4:
      memcpy(&slot, scalar, 4);
      break;
    default:
      memcpy(&slot, scalar, 8);
    }
    *binding->next_slot++ = slot;
  }
}

/* Types */

static kc_status check_struct_bytes(kci_subject subject, const kc_parameter_info *parameter, const kc_array *array) {
  int last = (int)parameter->rank;
  if (array->rank != last + 1)
    return kci_refuse(KC_ERROR_RANK, subject, "has rank %d, but the bytes of %s have rank %d", array->rank,
                      parameter->type, last + 1);
  if (array->shape[last] != parameter->element_size)
    return kci_refuse(KC_ERROR_SHAPE, subject, "has %" PRId64 " bytes for each struct, but %s needs %u",
                      array->shape[last], parameter->type, parameter->element_size);
  bool empty = false;
  for (int axis = 0; axis < last; ++axis)
    empty |= array->shape[axis] == 0;
  if (array->strides[last] != 1 && array->shape[last] > 1 && !empty)
    return kci_refuse(KC_ERROR_TYPE, subject, "must have the bytes of each struct side by side, not %" PRId64 " apart",
                      array->strides[last]);
  return KC_OK;
}

static kc_status check_type(kci_subject subject, const kc_parameter_info *parameter, const kc_array *array) {
  if (parameter->dtype == KC_STRUCT && array->dtype == KC_U8)
    return check_struct_bytes(subject, parameter, array);
  if (array->dtype != parameter->dtype)
    return kci_refuse(KC_ERROR_TYPE, subject, "has %s elements, but its type is %s", kci_dtype_name(array->dtype),
                      parameter->type);
  if (array->dtype == KC_STRUCT && array->struct_size != parameter->element_size) {
    KCI_TRY(kci_check_description(subject, array));
    return kci_refuse(KC_ERROR_TYPE, subject, "has structs of %u bytes, but %s needs %u", array->struct_size,
                      parameter->type, parameter->element_size);
  }
  if (array->rank != (int32_t)parameter->rank)
    return kci_refuse(KC_ERROR_RANK, subject, "has rank %d, but %s needs rank %u", array->rank, parameter->type,
                      parameter->rank);
  return KC_OK;
}

/* Layout and overlap */

/* The first axis from which the array is row-major with no gaps. */
static uint32_t find_packed_from(const kc_parameter_info *parameter, const kc_array *array) {
  uint32_t axis = parameter->rank;
  for (int64_t stride = parameter->element_size; axis > 0; stride *= array->shape[--axis]) {
    if (array->shape[axis - 1] > 1 && array->strides[axis - 1] != stride)
      break;
  }
  return axis;
}

static bool suits_fast_cuda(const kc_parameter_info *parameter, kci_range range) {
  uint64_t offset_unit = parameter->dtype == KC_STRUCT ? 1 : parameter->element_size;
  return range.end - range.begin < offset_unit * ((1U << 31) - KC_CUDA_OFFSET_MARGIN);
}

static bool conflicts(const binding *binding, access next) {
  for (size_t i = 0; i < binding->access_count; ++i) {
    access earlier = binding->accesses[i];
    if ((next.written || earlier.written) && kci_intersect(next.range, earlier.range))
      return true;
  }
  return false;
}

static void note_access(binding *binding, const kc_parameter_info *parameter, const kc_array *array, kci_range range) {
  access next = {range, (parameter->use & KC_USE_WRITTEN) != 0};
  uint32_t packed_from = find_packed_from(parameter, array);
  binding->packed &= packed_from <= parameter->packed_from;
  binding->call->fast_for_cuda &= suits_fast_cuda(parameter, range);
  if (next.written && packed_from > 0 && kci_may_overlap_itself(array, (int)parameter->rank, parameter->element_size))
    binding->separate = false;
  binding->separate &= !conflicts(binding, next);
  binding->accesses[binding->access_count++] = next;
}

static void note_globals(binding *binding, const uintptr_t *global_addresses) {
  const kc_kernel_info *kernel = binding->call->kernel;
  for (uint32_t i = 0; i < kernel->global_use_count; ++i) {
    kc_global_use use = kernel->global_uses[i];
    const kc_global_info *global = &kernel->module->globals[use.index];
    uintptr_t address = global_addresses ? global_addresses[use.index] : (uintptr_t)global->cpu_address;
    binding->separate &= !conflicts(binding, (access){{address, address + global->size}, use.written != 0});
  }
}

/* Arrays */

static inline kc_status spread_array(binding *binding, kci_subject subject, const kc_parameter_info *parameter,
                                     const kc_array *array, bool empty) {
  uint64_t *extents = binding->next_slot + 1;
  uint64_t *strides = extents + parameter->rank;
  *binding->next_slot = (uintptr_t)array->data;
  binding->next_slot = strides + parameter->rank;

  uint32_t alignment = parameter->element_alignment;
  if (!empty && ((uintptr_t)array->data & (alignment - 1)))
    return kci_refuse(KC_ERROR_ALIGNMENT, subject, "is at address %p, but %s must be aligned to %u bytes", array->data,
                      parameter->type, alignment);
  for (uint32_t axis = 0; axis < parameter->rank; ++axis) {
    int64_t extent = array->shape[axis];
    if (extent > INT32_MAX && !binding->call->kernel->index64)
      return kci_refuse(KC_ERROR_SHAPE, subject, "has extent %" PRId64 " on axis %u; 2^31 or more needs @index64",
                        extent, axis);
    int64_t stride = extent > 1 && !empty ? array->strides[axis] : 0;
    if (stride & (alignment - 1))
      return kci_refuse(KC_ERROR_ALIGNMENT, subject,
                        "has a stride of %" PRId64 " bytes on axis %u, but %s must be aligned to %u bytes", stride,
                        axis, parameter->type, alignment);
    extents[axis] = (uint64_t)extent;
    strides[axis] = (uint64_t)(stride >> __builtin_ctz(alignment));
  }
  return KC_OK;
}

/* Most of a launch's time is spent here. */
__attribute__((flatten)) static kc_status bind_array(binding *binding, const kc_parameter_info *parameter,
                                                     const kc_array *array) {
  kci_subject subject = {binding->call->kernel->name, parameter->name};
  kci_range range;
  KCI_TRY(check_type(subject, parameter, array));
  KCI_TRY(kci_measure(subject, array, (int)parameter->rank, parameter->element_size, &range));
  KCI_TRY(spread_array(binding, subject, parameter, array, kci_is_empty(range)));
  if (kci_is_empty(range))
    return KC_OK;
  KCI_TRY(kci_check_device(binding->stream, subject, array));
  if (parameter->use & (KC_USE_TOUCHED | KC_USE_WRITTEN))
    note_access(binding, parameter, array, range);
  return KC_OK;
}

/* `primal` has been bound already. It is null for the gradient of a value. */
static kc_status bind_absent(binding *binding, const kc_parameter_info *parameter, const kc_array *primal) {
  bool empty = false;
  *binding->next_slot++ = 0;
  for (uint32_t axis = 0; axis < parameter->rank; ++axis) {
    int64_t extent = primal ? primal->shape[axis] : parameter->axes[axis].components;
    empty |= extent == 0;
    binding->next_slot[axis] = (uint64_t)extent;
    binding->next_slot[parameter->rank + axis] = 0;
  }
  binding->next_slot += (size_t)2 * parameter->rank;
  if (empty || (parameter->use & KC_USE_OPTIONAL))
    return KC_OK;
  const kc_kernel_info *kernel = binding->call->kernel;
  return kci_refuse(KC_ERROR_NULL_POINTER, (kci_subject){kernel->name, parameter->name},
                    "is absent, but it is required, since the kernel both reads and writes '%s'",
                    kernel->parameters[parameter->derivative_of].name);
}

/* Maps, textures and surfaces */

static kc_status bind_map(binding *binding, const kc_parameter_info *parameter, const kc_buffer *map) {
  KCI_TRY(kci_check_map(binding->call->kernel, parameter, map));
  kc_array words = kci_words_of(map);
  return bind_array(binding, parameter, &words);
}

/* A GPU's texture cache does not see what a surface writes during the launch. */
static kc_status check_one_role(const kc_kernel_info *kernel, const kc_parameter_info *parameter,
                                const kc_texture *texture, const void *const *arguments) {
  for (const kc_parameter_info *other = kernel->parameters; other < parameter; ++other, ++arguments) {
    if (kci_takes_texture(other) && other->kind != parameter->kind &&
        kci_texture_at(*arguments)->texels.data == texture->texels.data)
      return kci_refuse(KC_ERROR_OVERLAP, (kci_subject){kernel->name, parameter->name},
                        "has the texels of '%s', but one launch cannot take them as both a texture and a surface",
                        other->name);
  }
  return KC_OK;
}

static kc_status bind_texture(binding *binding, const kc_parameter_info *parameter, const kc_texture *texture,
                              const void *const *arguments) {
  const kc_kernel_info *kernel = binding->call->kernel;
  kci_subject subject = {kernel->name, parameter->name};
  KCI_TRY(kci_check_texture(binding->stream, subject, parameter, texture));
  KCI_TRY(check_one_role(kernel, parameter, texture, arguments));
  uint64_t *address = binding->next_slot;
  KCI_TRY(spread_array(binding, subject, parameter, &texture->texels, false));
  bool on_gpu = !kci_is_cpu(binding->stream), is_surface = parameter->kind == KC_PARAMETER_SURFACE;
  if (on_gpu)
    *address = is_surface ? texture->cuda.surface : texture->cuda.stored;
  *binding->next_slot++ = on_gpu && !is_surface ? texture->cuda.filtered[parameter->address_mode] : 0;
  if (parameter->use & (KC_USE_TOUCHED | KC_USE_WRITTEN))
    note_access(binding, parameter, &texture->texels, kci_range_of(&texture->texels));
  return KC_OK;
}

/* Any argument */

/* What has the extents of a bound array, texture or surface; null for any other argument. */
static const kc_array *shaped_like(const kc_parameter_info *parameter, const void *argument) {
  if (parameter->kind == KC_PARAMETER_ARRAY)
    return argument;
  return kci_takes_texture(parameter) ? &kci_texture_at(argument)->texels : NULL;
}

static kc_status bind_argument(binding *binding, const kc_parameter_info *parameter, const void *argument,
                               const void *const *arguments) {
  if (parameter->kind == KC_PARAMETER_VALUE) {
    bind_value(binding, parameter, argument);
    return KC_OK;
  }
  if (parameter->kind == KC_PARAMETER_RESIDUALS) {
    *binding->next_slot++ = (uintptr_t)((const kc_buffer *)argument)->data;
    return KC_OK;
  }
  if (parameter->kind == KC_PARAMETER_MAP)
    return bind_map(binding, parameter, argument);
  if (kci_takes_texture(parameter))
    return bind_texture(binding, parameter, kci_texture_at(argument), arguments);
  if (!kci_is_absent(parameter, argument))
    return bind_array(binding, parameter, argument);
  uint32_t primal = parameter->derivative_of;
  return bind_absent(binding, parameter, shaped_like(&binding->call->kernel->parameters[primal], arguments[primal]));
}

/* The plan */

__attribute__((cold)) static kc_status refuse_extent(const kc_kernel_info *kernel, const kc_parameter_info *parameter,
                                                     uint32_t axis, int64_t extent, int64_t expected) {
  kci_subject subject = {kernel->name, parameter->name};
  char found[64];
  if (parameter->rank > 1)
    snprintf(found, sizeof found, "has extent %" PRId64 " on axis %u", extent, axis);
  else
    snprintf(found, sizeof found, "has extent %" PRId64, extent);

  const kc_axis_info *info = &parameter->axes[axis];
  if (info->bound_by)
    return kci_refuse(KC_ERROR_SHAPE, subject, "%s, but %s is %" PRId64 " (from '%s')", found, info->text, expected,
                      info->bound_by);
  if (info->text[strspn(info->text, "0123456789")] == '\0')
    return kci_refuse(KC_ERROR_SHAPE, subject, "%s, but %s needs %" PRId64, found, parameter->type, expected);
  return kci_refuse(KC_ERROR_SHAPE, subject, "%s, but %s is %" PRId64, found, info->text, expected);
}

static kc_status read_plan(kci_call *call, const void *const *arguments) {
  const kc_kernel_info *kernel = call->kernel;
  const int64_t *expected = call->grid + kernel->grid_rank;
  for (uint32_t i = 0; i < kernel->parameter_count; ++i) {
    const kc_parameter_info *parameter = &kernel->parameters[i];
    const kc_array *array = shaped_like(parameter, arguments[i]);
    for (uint32_t axis = 0; axis < parameter->rank; ++axis, ++expected) {
      if (array && array->shape[axis] != *expected && !kci_is_absent(parameter, array))
        return refuse_extent(kernel, parameter, axis, array->shape[axis], *expected);
    }
  }
  call->residual_bytes = kernel->flags & KC_KERNEL_HAS_RESIDUALS ? *expected : 0;
  if (call->residual_bytes < 0)
    return kci_fail(KC_ERROR_SHAPE, "%s: the residuals need 2^63 bytes or more", kernel->name);
  return KC_OK;
}

static kc_status count_points(kci_call *call) {
  bool overflows = false;
  call->point_count = 1;
  for (uint32_t axis = 0; axis < call->kernel->grid_rank; ++axis) {
    if (call->grid[axis] == 0) {
      call->point_count = 0;
      return KC_OK;
    }
    /* A range of more than 2^63 points wraps to a negative count. */
    overflows |= call->grid[axis] < 0;
    overflows |= __builtin_mul_overflow(call->point_count, call->grid[axis], &call->point_count);
  }
  return overflows ? kci_fail(KC_ERROR_SHAPE, "%s: the grid has 2^63 points or more", call->kernel->name) : KC_OK;
}

static kc_status run_plan(kci_call *call, const void *const *arguments) {
  const kc_kernel_info *kernel = call->kernel;
  call->fault.claimed = 0;
  call->slots[KC_SLOT_FAULT_RECORD] = (uintptr_t)&call->fault;
  call->slots[KC_SLOT_FAULT_TAG] = (uintptr_t)kernel;
  kernel->plan(call->slots, call->plan_results);
  if (call->fault.claimed)
    return kci_fail_with_fault(KC_ERROR_INVALID_ARGUMENT, &call->fault);
  call->fast &= call->plan_results[0] != 0;
  call->grid = call->plan_results + 1;
  KCI_TRY(read_plan(call, arguments));
  return count_points(call);
}

kc_status kci_plan_call(kci_call *call, kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments,
                        const uintptr_t *global_addresses) {
  call->kernel = kernel;
  call->fast_for_cuda = true;

  /* An initialiser would zero all the accesses, which takes longer than the rest of a launch. */
  binding binding;
  binding.call = call;
  binding.stream = stream;
  binding.next_slot = call->slots + KC_SLOT_FIRST_PARAMETER;
  binding.packed = binding.separate = true;
  binding.access_count = 0;

  for (uint32_t i = 0; i < kernel->parameter_count; ++i) {
    const kc_parameter_info *parameter = &kernel->parameters[i];
    KCI_TRY(kci_require(arguments ? arguments[i] : NULL, kernel->name, parameter->name));
    KCI_TRY(bind_argument(&binding, parameter, arguments[i], arguments));
  }
  note_globals(&binding, global_addresses);
  call->slots[KC_SLOT_SEPARATE] = binding.separate;
  call->slots[KC_SLOT_EXCLUSIVE] = 0;
  call->fast = binding.separate && binding.packed;
  return run_plan(call, arguments);
}
