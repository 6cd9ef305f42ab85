/* Facts about a kc_array alone. */
#pragma once

#include "error.h"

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

/* "f32", as in the language. */
const char *kci_dtype_name(kc_dtype dtype);

/* Checks that the type and the rank exist. */
kc_status kci_check_description(kci_subject subject, const kc_array *array);

/* Checks the extents of the first `rank` axes, and finds the bytes that their elements span. */
kc_status kci_measure(kci_subject subject, const kc_array *array, int rank, size_t element_size, kci_range *range);

/* False only if no two elements share a byte. The array has been measured and is not empty. */
bool kci_may_overlap_itself(const kc_array *array, int rank, size_t element_size);
