/* Whether strided arrays share a byte, against a map of their bytes. */
#include "array.h"
#include "check.h"

enum { BYTES = 1024 };

static char memory[BYTES];

static kc_array random_array(void) {
  kc_array array = kc_array_of_structs(memory + random_between(480, 540), random_between(1, 4),
                                       (int)random_between(0, 3), SHAPE(1, 1, 1));
  for (int axis = 0; axis < array.rank; ++axis) {
    array.shape[axis] = random_between(0, 5);
    array.strides[axis] = random_between(-32, 32);
  }
  return array;
}

static void mark(const kc_array *array, int axis, int64_t place, bool *map) {
  if (axis == array->rank)
    memset(map + place, true, array->struct_size);
  for (int64_t i = 0; axis < array->rank && i < array->shape[axis]; ++i)
    mark(array, axis + 1, place + i * array->strides[axis], map);
}

static void check_pair(kc_array a, kc_array b) {
  bool in_a[BYTES] = {0}, in_b[BYTES] = {0}, shared = false;
  mark(&a, 0, (char *)a.data - memory, in_a);
  mark(&b, 0, (char *)b.data - memory, in_b);
  for (int i = 0; i < BYTES; ++i)
    shared |= in_a[i] && in_b[i];
  CHECK(kci_share_bytes(&a, &b) == shared);
}

int main(void) {
  for (int trial = 0; trial < 20000; ++trial)
    check_pair(random_array(), random_array());

  kc_array left = kc_array_of(memory, KC_F32, 2, SHAPE(1 << 20, 1 << 10)), right = left;
  left.shape[1] = right.shape[1] = 1 << 9;
  right.data = (void *)((uintptr_t)memory + (4 << 9));
  CHECK(!kci_share_bytes(&left, &right));
  ++left.shape[1];
  CHECK(kci_share_bytes(&left, &right));
}
