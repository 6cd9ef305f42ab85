/* The sizes of maps, and maps as the probe's arguments. */
#include "check.h"
#include "probe.h"

#include <stdalign.h>

enum { SLOT_MAP = PROBE_SLOT_X, MINIMUM_BYTES = 64 };

static kc_stream *stream;
static alignas(64) char memory[512];

static void plan(const uint64_t *slots, int64_t *results) {
  memcpy(results, (uint64_t[]){1, 1, 1, slots[SLOT_MAP + 1], 2, 4}, 6 * sizeof *results);
}

/* kernel probe(scale: i16, x: hashset<i32>, out: mut f32[2, 4]) */
static void reset(void) {
  probe_reset();
  probe.kernel.plan = plan;
  kc_parameter_info *map = &probe.parameters[1];
  map->kind = KC_PARAMETER_MAP;
  map->type = "hashset<i32>";
  map->dtype = KC_U64;
  map->rank = 1;
  map->packed_from = 0;
  map->element_size = map->element_alignment = 8;
  map->minimum_bytes = MINIMUM_BYTES;
}

static kc_status launch(void *data, size_t bytes) {
  kc_array out = kc_array_of(memory + 256, KC_F32, 2, SHAPE(2, 4));
  return kc_launch(stream, &probe.kernel, (const void *[]){&(int16_t){0}, &(kc_buffer){data, bytes}, &out});
}

static void test_slots_and_overlap(void) {
  CHECK_OK(launch(memory + 16, 135));
  uint64_t expected[] = {(uintptr_t)memory + 16, 16, 1, (uintptr_t)memory + 256};
  CHECK(probe.ran != PROBE_GENERAL && memcmp(probe.slots + SLOT_MAP, expected, sizeof expected) == 0);
  CHECK_OK(launch(memory, 512));
  CHECK(probe.ran == PROBE_GENERAL && probe.slots[KC_SLOT_SEPARATE] == 0);
  probe.kernel.role = KC_ROLE_JVP;
  CHECK_OK(launch(memory, 256));
  CHECK_FAILS(launch(memory, 512), KC_ERROR_OVERLAP, "'out' overlaps 'x'");
}

static void test_refusals(void) {
  CHECK_FAILS(launch(NULL, 64), KC_ERROR_NULL_POINTER, "probe: 'x' is null");
  CHECK_FAILS(launch(memory + 8, 64), KC_ERROR_ALIGNMENT, "'x' is at address");
  CHECK_FAILS(launch(memory, 63), KC_ERROR_SHAPE, "'x' has 63 bytes, but hashset<i32> needs at least 64");
  CHECK_FAILS(launch(memory, (size_t)1 << 33), KC_ERROR_SHAPE, "needs @index64");
  probe.kernel.index64 = 1;
  CHECK_FAILS(launch(memory, SIZE_MAX), KC_ERROR_SHAPE, "'x'");
  CHECK(probe.ran == PROBE_NOT_RUN);
  CHECK_OK(launch(memory, (size_t)1 << 33));
}

static void test_sizes(void) {
  CHECK(kc_hashmap_bytes(KC_HASHMAP, KC_I32, KC_F32, 700) == (size_t)200 * 64);
  CHECK(kc_hashmap_bytes(KC_HASHSET, KC_U32, 0, 700) == (size_t)100 * 64);
  CHECK(kc_hashmap_bytes(KC_HASHSET, KC_U32, 0, 0) > 0);
  CHECK(kc_hashmap_bytes(KC_HASHMAP, KC_F32, KC_F32, 1) == 0 && strstr(kc_last_error(), "'key' is f32"));
  CHECK(kc_hashmap_bytes(KC_MULTIMAP, KC_I64, KC_U8, 1) == 0 && strstr(kc_last_error(), "'value' is u8"));
  CHECK(kc_hashmap_bytes(0, KC_I64, KC_I64, 1) == 0 && strstr(kc_last_error(), "'kind'"));
  CHECK(kc_hashmap_bytes(KC_HASHMAP, KC_I64, KC_I64, SIZE_MAX) == 0 && strstr(kc_last_error(), "'entries'"));
}

int main(void) {
  stream = open_stream("cpu");
  void (*tests[])(void) = {test_slots_and_overlap, test_refusals, test_sizes};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    reset();
    tests[i]();
  }
  kc_stream_destroy(stream);
}
