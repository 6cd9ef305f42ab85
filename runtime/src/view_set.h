/* A set of bytes, kept as the arrays that make it up. It points to those arrays, which are measured and not empty. */
#pragma once

#include "array.h"

typedef struct kci_member {
  kci_range range;
  const kc_array *view;
  uint64_t note; /* The owner's; 0 at first. */
} kci_member;

/* All zeros is the empty set. */
typedef struct kci_view_set {
  kci_member *members; /* In the order of their first bytes. */
  size_t count;
  size_t capacity;
  size_t longest; /* No member's range is longer. */
} kci_view_set;

/* Adds nothing if one member is seen to have all the bytes of `view`. */
kc_status kci_set_add(kci_view_set *set, const kc_array *view);

/* Removes the members that are seen to lie wholly in `view`. One that lies partly in it stays whole. */
void kci_set_remove(kci_view_set *set, const kc_array *view);

/* The members that share a byte with `view`, one after another: `previous` is null at first, and so is the last result.
 */
kci_member *kci_set_next(const kci_view_set *set, const kc_array *view, kci_member *previous);

static inline bool kci_set_overlaps(const kci_view_set *set, const kc_array *view) {
  return kci_set_next(set, view, NULL) != NULL;
}

void kci_set_clear(kci_view_set *set);
