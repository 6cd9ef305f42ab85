/* A hash map's memory, as the runtime sees it. */
#pragma once

#include "array.h"

/* The array of words that a kernel gets. */
static inline kc_array kci_words_of(const kc_buffer *map) {
  return kc_array_of(map->data, KC_U64, 1, &(int64_t){(int64_t)(map->bytes / sizeof(uint64_t))});
}

/* Checks the address and the size of a map argument. */
kc_status kci_check_map(const kc_kernel_info *kernel, const kc_parameter_info *parameter, const kc_buffer *map);
