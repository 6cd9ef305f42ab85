#include "view_set.h"

#include <stdlib.h>
#include <string.h>

static bool is_same_view(const kc_array *a, const kc_array *b) {
  size_t axis_bytes = a->rank * sizeof *a->shape;
  return a->data == b->data && a->rank == b->rank && kci_element_size(a) == kci_element_size(b) &&
         memcmp(a->shape, b->shape, axis_bytes) == 0 && memcmp(a->strides, b->strides, axis_bytes) == 0;
}

static bool has_no_gaps(const kci_member *member) {
  return kci_packed_bytes(member->view) == member->range.end - member->range.begin && !kci_repeats_bytes(member->view);
}

static bool contains(const kci_member *outer, const kci_member *inner) {
  return outer->range.begin <= inner->range.begin && inner->range.end <= outer->range.end &&
         (is_same_view(outer->view, inner->view) || has_no_gaps(outer));
}

/* The number of members that begin before `address`. */
static size_t count_before(const kci_view_set *set, uintptr_t address) {
  size_t low = 0, high = set->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (set->members[middle].range.begin < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

kci_member *kci_set_next(const kci_view_set *set, const kc_array *view, kci_member *previous) {
  kci_range range = kci_range_of(view);
  size_t place = previous ? (size_t)(previous - set->members) : count_before(set, range.end);
  while (place > 0 && set->members[place - 1].range.begin + set->longest > range.begin) {
    kci_member *member = &set->members[--place];
    if (kci_intersect(member->range, range) && kci_share_bytes(member->view, view))
      return member;
  }
  return NULL;
}

static kc_status make_room(kci_view_set *set) {
  if (set->count < set->capacity)
    return KC_OK;
  size_t capacity = 2 * set->capacity + 16;
  kci_member *members = realloc(set->members, capacity * sizeof *members);
  if (!members)
    return kci_fail_no_memory("a tape");
  set->members = members;
  set->capacity = capacity;
  return KC_OK;
}

kc_status kci_set_add(kci_view_set *set, const kc_array *view) {
  kci_member added = {.range = kci_range_of(view), .view = view};
  for (kci_member *member = NULL; (member = kci_set_next(set, view, member));) {
    if (contains(member, &added))
      return KC_OK;
  }
  KCI_TRY(make_room(set));
  size_t place = count_before(set, added.range.begin + 1);
  memmove(set->members + place + 1, set->members + place, (set->count++ - place) * sizeof added);
  set->members[place] = added;
  if (set->longest < added.range.end - added.range.begin)
    set->longest = added.range.end - added.range.begin;
  return KC_OK;
}

void kci_set_remove(kci_view_set *set, const kc_array *view) {
  kci_member removed = {.range = kci_range_of(view), .view = view};
  size_t kept = count_before(set, removed.range.begin), end = count_before(set, removed.range.end);
  for (size_t place = kept; place < end; ++place) {
    if (!contains(&removed, &set->members[place]))
      set->members[kept++] = set->members[place];
  }
  if (kept < end)
    memmove(set->members + kept, set->members + end, (set->count - end) * sizeof removed);
  set->count -= end - kept;
}

void kci_set_clear(kci_view_set *set) {
  free(set->members);
  *set = (kci_view_set){0};
}
