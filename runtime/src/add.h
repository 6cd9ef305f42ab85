/* Adds one strided array to another. */
#pragma once

#include "stream.h"

#include <xmmintrin.h>

/* Kernels round to nearest, keep subnormals and never trap, whatever the thread was set to do. Returns what to give
 * kci_leave_float_mode. */
static inline unsigned kci_enter_float_mode(void) {
  unsigned state = _mm_getcsr();
  if ((state & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK)
    return _MM_MASK_MASK;
  _mm_setcsr(_MM_MASK_MASK);
  return state;
}

static inline void kci_leave_float_mode(unsigned state) {
  if (state != _MM_MASK_MASK)
    _mm_setcsr(state);
}

/* The scalars of one field of every element, in two arrays of one shape. Axes that continue each other are merged. */
typedef struct kci_sum {
  char *to;
  const char *from;
  kc_dtype dtype;
  int axis_count; /* At least 1. */
  struct kci_sum_axis {
    int64_t extent;
    int64_t to_stride;
    int64_t from_stride;
  } axes[KC_MAX_RANK + 1]; /* Innermost first. */
} kci_sum;

/* The arrays are not empty. An array of scalars has the one field {0, dtype, 1}. */
kci_sum kci_plan_sum(const kc_array *to, const kc_array *from, kc_field_info field);

/* Whether every scalar is at a multiple of its size, as the functions below need. */
bool kci_is_aligned(const kci_sum *sum);

/* For integers, which wrap, and for f32 and f64. The two sides do not overlap. */
void kci_add_on_host(const kci_sum *sum);

/* For f32 and f64, in stream order. Elements of `to` may coincide. */
kc_status kci_add_on_cuda(const kci_cuda_stream *cuda, const kci_sum *sum);
