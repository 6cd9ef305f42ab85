/* Whether two strided arrays share a byte. Counting one array's elements up from its first byte and the other's down
 * from its last, that asks for a sum of multiples of the strides which lands in a small window. */
#include "array.h"

#include <stdlib.h>

enum { MAX_TRIALS = 1 << 16 };

typedef struct term {
  int64_t step;
  int64_t most;    /* The step may be taken from 0 to this many times. */
  int64_t reach;   /* The largest sum of this term and the later ones. */
  int64_t divisor; /* Of every such sum. */
} term;

typedef struct search {
  term terms[2 * KC_MAX_RANK + 1]; /* Largest step first, and then one of zeros. */
  int count;
  int64_t window;
  int trials;
} search;

static int64_t greatest_common_divisor(int64_t a, int64_t b) { return b == 0 ? a : greatest_common_divisor(b, a % b); }

static void add_term(search *search, int64_t step, int64_t most) {
  int place = 0;
  while (search->terms[place].step > step)
    ++place;
  if (search->terms[place].step < step) {
    for (int later = search->count++; later > place; --later)
      search->terms[later] = search->terms[later - 1];
    search->terms[place] = (term){.step = step};
  }
  search->terms[place].most += most;
}

static void add_axes(search *search, const kc_array *array) {
  for (int axis = 0; axis < array->rank; ++axis) {
    if (array->shape[axis] > 1 && array->strides[axis] != 0)
      add_term(search, llabs(array->strides[axis]), array->shape[axis] - 1);
  }
}

/* Whether the terms from `next` on have a sum from goal - window to goal. */
static bool can_reach(search *search, const term *next, int64_t goal) {
  int64_t least = goal - search->window;
  if (least <= 0 || --search->trials < 0)
    return true;
  if (least > next->reach || goal % next->divisor > search->window)
    return false;
  int64_t times = goal / next->step < next->most ? goal / next->step : next->most;
  for (; times >= 0 && least - times * next->step <= next[1].reach; --times) {
    if (can_reach(search, next + 1, goal - times * next->step))
      return true;
  }
  return false;
}

bool kci_share_bytes(const kc_array *a, const kc_array *b) {
  kci_range first = kci_range_of(a), second = kci_range_of(b);
  if (!kci_intersect(first, second))
    return false;
  /* No real array is so large, and the sums could overflow. */
  if ((first.end | second.end) >> 61)
    return true;
  search search = {.window = (int64_t)(kci_element_size(a) + kci_element_size(b)) - 2, .trials = MAX_TRIALS};
  add_axes(&search, a);
  add_axes(&search, b);
  for (int i = search.count - 1; i >= 0; --i) {
    term *term = &search.terms[i];
    term->reach = term->step * term->most + term[1].reach;
    term->divisor = greatest_common_divisor(term->step, term[1].divisor);
  }
  return can_reach(&search, search.terms, (int64_t)(second.end - 1 - first.begin));
}
