/* The sizes of hash maps, which the compiler and the runtime share. They may change between releases.
 *
 * A map or a set is an array of buckets. A multimap is a header, the buckets of a map from each key to a chain, and a
 * node for each slot of those buckets. */
#ifndef KERNELC_MAP_LAYOUT_H
#define KERNELC_MAP_LAYOUT_H

#include <kernelc/runtime.h>

#define KC_MAP_BUCKET_BYTES 64

/* Each key is barred from one slot at most, so a map of this size can always be filled to 90%. */
#define KC_MAP_MINIMUM_BUCKETS 4

/* A smaller map has fewer than 2^31 slots. */
#define KC_MAP_BYTES_NEEDING_INDEX64 ((uint64_t)1 << 33)

typedef struct kc_map_layout {
  uint32_t header_bytes;
  uint32_t bytes_per_bucket; /* With its nodes. */
  uint32_t slots_per_bucket;
} kc_map_layout;

/* Keys and values have 4 or 8 bytes. A set's `value_bytes` is ignored. */
static inline kc_map_layout kc_map_layout_of(kc_map_kind kind, uint32_t key_bytes, uint32_t value_bytes) {
  const uint32_t pair_bytes = key_bytes + (kind == KC_HASHSET ? 0 : value_bytes);
  kc_map_layout layout = {0, KC_MAP_BUCKET_BYTES, 3};
  if (kind == KC_MULTIMAP) {
    layout.header_bytes = KC_MAP_BUCKET_BYTES;
    layout.bytes_per_bucket += layout.slots_per_bucket * (pair_bytes == 8 ? 12 : 24);
  } else if (pair_bytes <= 8) {
    layout.slots_per_bucket = (KC_MAP_BUCKET_BYTES - 8) / pair_bytes;
  }
  return layout;
}

/* The bytes, a multiple of a bucket's, that hold fewer than 2^56 `entries` at half load. */
static inline uint64_t kc_map_bytes_for(kc_map_layout layout, uint64_t entries) {
  const uint64_t needed = (2 * entries + layout.slots_per_bucket - 1) / layout.slots_per_bucket;
  const uint64_t buckets = needed < KC_MAP_MINIMUM_BUCKETS ? KC_MAP_MINIMUM_BUCKETS : needed;
  const uint64_t bytes = layout.header_bytes + buckets * layout.bytes_per_bucket;
  return (bytes + KC_MAP_BUCKET_BYTES - 1) / KC_MAP_BUCKET_BYTES * KC_MAP_BUCKET_BYTES;
}

#endif
