/* What a derivative needs of its arguments, beyond what any launch does. */
#include "call.h"

#include <inttypes.h>

static kc_status check_residuals(const kci_call *call, kc_stream *stream, const kc_parameter_info *parameter,
                                 const kc_buffer *residuals) {
  kci_subject subject = {call->kernel->name, parameter->name};
  if (residuals->bytes < (size_t)call->residual_bytes)
    return kci_refuse(KC_ERROR_SHAPE, subject, "has %zu bytes, but these arguments need %" PRId64, residuals->bytes,
                      call->residual_bytes);
  if ((uintptr_t)residuals->data % KC_RESIDUAL_ALIGNMENT != 0)
    return kci_refuse(KC_ERROR_ALIGNMENT, subject, "is at address %p, but must be aligned to %d bytes", residuals->data,
                      KC_RESIDUAL_ALIGNMENT);
  kc_array bytes = kci_bytes_of((kc_buffer){residuals->data, (size_t)call->residual_bytes});
  kci_range range;
  KCI_TRY(kci_check_array(subject, &bytes, &range));
  return kci_check_device(stream, subject, &bytes);
}

/* The memory of each argument. Values, absent arrays and unused residuals have an empty range. */
typedef struct memory {
  const kc_kernel_info *kernel;
  const void *const *arguments;
  int64_t residual_bytes;
  kci_range ranges[KC_MAX_SLOTS];
} memory;

static kc_array view_of(const memory *memory, uint32_t number) {
  const kc_parameter_info *parameter = &memory->kernel->parameters[number];
  if (kci_has_axes(parameter))
    return kci_memory_of(parameter, memory->arguments[number]);
  const kc_buffer *residuals = memory->arguments[number];
  return kci_bytes_of((kc_buffer){residuals->data, (size_t)memory->residual_bytes});
}

static kci_range range_of(const memory *memory, uint32_t number) {
  const kc_parameter_info *parameter = &memory->kernel->parameters[number];
  if (parameter->kind == KC_PARAMETER_VALUE || kci_is_absent(parameter, memory->arguments[number]))
    return (kci_range){0, 0};
  kc_array view = view_of(memory, number);
  return kci_range_of(&view);
}

/* A `mut` argument, its gradient or tangent, or the residuals. */
static bool needs_own_memory(const kc_kernel_info *kernel, const kc_parameter_info *parameter) {
  if (parameter->use & KC_USE_DERIVATIVE)
    parameter = &kernel->parameters[parameter->derivative_of];
  return parameter->kind == KC_PARAMETER_RESIDUALS || (parameter->use & KC_USE_MUTABLE);
}

static bool may_share(const kc_kernel_info *kernel, const kc_parameter_info *a, const kc_parameter_info *b) {
  if (needs_own_memory(kernel, a) || needs_own_memory(kernel, b))
    return false;
  /* The backward pass changes no forward argument. */
  return kernel->role != KC_ROLE_GRAD || (a->use & KC_USE_DERIVATIVE) == (b->use & KC_USE_DERIVATIVE);
}

static kc_status check_argument(const memory *memory, uint32_t number) {
  const kc_kernel_info *kernel = memory->kernel;
  const kc_parameter_info *parameter = &kernel->parameters[number];
  kci_subject subject = {kernel->name, parameter->name};
  if (parameter->kind == KC_PARAMETER_ARRAY && needs_own_memory(kernel, parameter) &&
      kci_may_overlap_itself(memory->arguments[number], (int)parameter->rank, parameter->element_size))
    return kci_refuse(KC_ERROR_OVERLAP, subject, "overlaps itself, so the derivative would be wrong");
  for (uint32_t earlier = 0; earlier < number; ++earlier) {
    const kc_parameter_info *other = &kernel->parameters[earlier];
    if (!kci_intersect(memory->ranges[number], memory->ranges[earlier]) || may_share(kernel, parameter, other))
      continue;
    kc_array a = view_of(memory, number), b = view_of(memory, earlier);
    if (kci_share_bytes(&a, &b))
      return kci_refuse(KC_ERROR_OVERLAP, subject, "overlaps '%s', so the derivative would be wrong", other->name);
  }
  return KC_OK;
}

static kc_status check_overlap(const kc_kernel_info *kernel, const void *const *arguments, int64_t residual_bytes) {
  /* An initialiser would zero all the ranges. */
  memory memory;
  memory.kernel = kernel;
  memory.arguments = arguments;
  memory.residual_bytes = residual_bytes;
  for (uint32_t i = 0; i < kernel->parameter_count; ++i) {
    memory.ranges[i] = range_of(&memory, i);
    if (!kci_is_empty(memory.ranges[i]))
      KCI_TRY(check_argument(&memory, i));
  }
  return KC_OK;
}

kc_status kci_check_overlap(const kc_kernel_info *kernel, const void *const *arguments) {
  return check_overlap(kernel, arguments, 0);
}

kc_status kci_check_derivative(const kci_call *call, kc_stream *stream, const void *const *arguments) {
  const kc_kernel_info *kernel = call->kernel;
  for (uint32_t i = 0; i < kernel->parameter_count && call->residual_bytes > 0; ++i) {
    if (kernel->parameters[i].kind == KC_PARAMETER_RESIDUALS)
      KCI_TRY(check_residuals(call, stream, &kernel->parameters[i], arguments[i]));
  }
  return check_overlap(kernel, arguments, call->residual_bytes);
}

kc_status kci_count_residual_bytes(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments,
                                   size_t *bytes) {
  const void *with_residuals[KC_MAX_SLOTS];
  for (uint32_t i = 0; i < kernel->parameter_count; ++i)
    with_residuals[i] = arguments ? arguments[i] : NULL;
  kc_buffer none = {0};
  with_residuals[kernel->parameter_count] = &none;
  kci_call call;
  KCI_TRY(kci_plan_call(&call, stream, kernel->record, with_residuals, NULL));
  *bytes = (size_t)call.residual_bytes;
  return KC_OK;
}
