#include "map.h"

#include <kernelc/map_layout.h>

static bool is_word(kc_dtype dtype) { return kc_dtype_size(dtype) >= sizeof(uint32_t); }

static kc_status check_map_type(const char *function, kc_map_kind kind, kc_dtype key, kc_dtype value, size_t entries) {
  if (kind < KC_HASHMAP || kind > KC_MULTIMAP)
    return kci_refuse(KC_ERROR_TYPE, (kci_subject){function, "kind"}, "is %d, which is no kind of map", (int)kind);
  if (!is_word(key) || kci_is_float(key))
    return kci_refuse(KC_ERROR_TYPE, (kci_subject){function, "key"}, "is %s, but keys are 32- or 64-bit integers",
                      kci_dtype_name(key));
  if (kind != KC_HASHSET && !is_word(value))
    return kci_refuse(KC_ERROR_TYPE, (kci_subject){function, "value"}, "is %s, but values are 32- or 64-bit scalars",
                      kci_dtype_name(value));
  if (entries >> 56)
    return kci_refuse(KC_ERROR_SHAPE, (kci_subject){function, "entries"}, "is %zu, which is 2^56 or more", entries);
  return KC_OK;
}

size_t kc_hashmap_bytes(kc_map_kind kind, kc_dtype key, kc_dtype value, size_t entries) {
  if (check_map_type(__func__, kind, key, value, entries) != KC_OK)
    return 0;
  kc_map_layout layout = kc_map_layout_of(kind, (uint32_t)kc_dtype_size(key), (uint32_t)kc_dtype_size(value));
  return kc_map_bytes_for(layout, entries);
}

kc_status kci_check_map(const kc_kernel_info *kernel, const kc_parameter_info *parameter, const kc_buffer *map) {
  kci_subject subject = {kernel->name, parameter->name};
  if (map->bytes < parameter->minimum_bytes)
    return kci_refuse(KC_ERROR_SHAPE, subject, "has %zu bytes, but %s needs at least %u", map->bytes, parameter->type,
                      parameter->minimum_bytes);
  KCI_TRY(kci_require(map->data, subject.function, subject.name));
  if ((uintptr_t)map->data % KC_MAP_ALIGNMENT != 0)
    return kci_refuse(KC_ERROR_ALIGNMENT, subject, "is at address %p, but a map must be aligned to %d bytes", map->data,
                      KC_MAP_ALIGNMENT);
  if (map->bytes >= KC_MAP_BYTES_NEEDING_INDEX64 && !kernel->index64)
    return kci_refuse(KC_ERROR_SHAPE, subject, "has %zu bytes; a map of 8 GB or more needs @index64", map->bytes);
  return KC_OK;
}
