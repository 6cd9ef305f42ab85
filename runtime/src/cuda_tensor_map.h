/* The descriptions of arrays that Hopper's bulk copies take. */
#pragma once

#include "cuda_driver.h"

#include <kernelc/abi.h>
#include <stdbool.h>

/* How much of its operands the loops of an entry can walk along, or 0 if it has no tensor maps. */
uint64_t kci_inner_length(const kc_cuda_entry *entry, const uint64_t *slots);

/* False if the map is needed, and the array, whose last axis is packed, is empty or has rows that it cannot describe.
 */
bool kci_make_tensor_map(kci_cu_tensor_map *map, const kc_tensor_map_info *info, const uint64_t *slots);
