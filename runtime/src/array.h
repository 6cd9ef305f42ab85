/* Facts about a kc_array alone. */
#pragma once

#include "error.h"

#include <inttypes.h>
#include <stdbool.h>

/* The addresses begin <= a < end. It is empty for an array with no elements. */
typedef struct kci_range {
  uintptr_t begin;
  uintptr_t end;
} kci_range;

static inline bool kci_is_empty(kci_range range) { return range.begin == range.end; }

static inline bool kci_intersect(kci_range a, kci_range b) { return a.begin < b.end && b.begin < a.end; }

static inline size_t kci_element_size(const kc_array *array) {
  return array->dtype == KC_STRUCT ? array->struct_size : kc_dtype_size(array->dtype);
}

static inline bool kci_is_half(kc_dtype dtype) { return dtype == KC_F16 || dtype == KC_BF16; }

static inline bool kci_is_float(kc_dtype dtype) { return dtype >= KC_F16 && dtype <= KC_F64; }

/* "f32", as in the language. */
const char *kci_dtype_name(kc_dtype dtype);

/* Checks that the type and the rank exist. */
kc_status kci_check_description(kci_subject subject, const kc_array *array);

/* Checks the extents of the first `rank` axes, and finds the bytes that their elements span. */
static inline kc_status kci_measure(kci_subject subject, const kc_array *array, int rank, size_t element_size,
                                    kci_range *range) {
  bool empty = false;
  int64_t begin = (int64_t)(uintptr_t)array->data;
  int64_t end;
  bool overflows = __builtin_add_overflow(begin, (int64_t)element_size, &end);
  for (int axis = 0; axis < rank; ++axis) {
    int64_t extent = array->shape[axis];
    if (extent < 0)
      return kci_refuse(KC_ERROR_SHAPE, subject, "has a negative extent, %" PRId64 ", on axis %d", extent, axis);
    empty |= extent == 0;
    int64_t reach;
    overflows |= __builtin_mul_overflow(extent - 1, array->strides[axis], &reach);
    if (reach < 0)
      overflows |= __builtin_add_overflow(begin, reach, &begin);
    else
      overflows |= __builtin_add_overflow(end, reach, &end);
  }
  *range = (kci_range){0, 0};
  if (empty)
    return KC_OK;
  if (!array->data)
    return kci_refuse(KC_ERROR_NULL_POINTER, subject, "has elements, but its data is null");
  if (overflows || begin < 0)
    return kci_refuse(KC_ERROR_SHAPE, subject, "has extents and strides that reach outside the address space");
  *range = (kci_range){(uintptr_t)begin, (uintptr_t)end};
  return KC_OK;
}

/* The same, for an array that has passed kci_measure. */
kci_range kci_range_of(const kc_array *array);

/* Checks the description, and measures the whole array. */
kc_status kci_check_array(kci_subject subject, const kc_array *array, kci_range *range);

/* Checks that `array` has the type and shape of `model`, which messages call `model_name`. */
kc_status kci_check_alike(kci_subject subject, const kc_array *array, const char *model_name, const kc_array *model);

/* A row-major array at `data`, with the type and shape of `like`. */
kc_array kci_packed_like(const void *data, const kc_array *like);

/* The size of such an array, or SIZE_MAX if it is too large to count. */
size_t kci_packed_bytes(const kc_array *like);

kc_array kci_bytes_of(kc_buffer buffer);

/* Whether two measured arrays share a byte: columns of one matrix do not. Where strides are so irregular that the
 * answer takes long, it is true. */
bool kci_share_bytes(const kc_array *a, const kc_array *b);

/* False only if no two elements share a byte. The array has been measured and is not empty. */
bool kci_may_overlap_itself(const kc_array *array, int rank, size_t element_size);

/* The same, for the whole array. */
static inline bool kci_repeats_bytes(const kc_array *array) {
  return kci_may_overlap_itself(array, array->rank, kci_element_size(array));
}
