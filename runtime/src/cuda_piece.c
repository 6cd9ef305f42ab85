#include "cuda_piece.h"

#include "cuda_geometry.h"
#include "cuda_tensor_map.h"

#include <string.h>

void kci_fold_grid(const kci_call *call, const kc_cuda_entry *entry, int64_t points[3]) {
  points[0] = points[1] = points[2] = 1;
  uint32_t rank = call->kernel->grid_rank, last = entry->flat ? 0 : 2;
  for (uint32_t from_last = 0; from_last < rank; ++from_last)
    points[from_last < last ? from_last : last] *= call->grid[rank - 1 - from_last];
}

int64_t kci_count_parts(const kci_call *call, const kc_cuda_entry *entry) {
  int64_t parts = kci_max(entry->parts, 1);
  for (const kc_span *cut = entry->cuts; cut < entry->cuts + 2; ++cut)
    for (uint32_t half = cut->taken; cut->edge_slot && half < cut->given; half *= 2)
      parts >>= call->slots[cut->edge_slot] <= half;
  return parts;
}

/* Whether rows start inside the cache's units of so many bytes, so that copies of them make more requests. */
static bool splits_units(const kc_tensor_map_info *info, const uint64_t *slots, unsigned bytes) {
  const uint64_t *array = slots + info->slot, *strides = array + 1 + info->rank;
  return !info->optional && ((array[0] | strides[info->rank - 2] * sizeof(uint16_t)) & (bytes - 1));
}

/* Partners wait for each other, which pays only where the cache has too many requests. The large tiles
 * that have a head start get there sooner, but lose it in pairs, and a short inner axis needs it more. */
static bool gains_from_pairs(const kci_call *call, const kc_cuda_entry *entry) {
  enum { SECTOR_BYTES = 32, LINE_BYTES = 128, SHORTEST_PAIRED_AXIS = 768 };
  if (entry->head_start && kci_inner_length(entry, call->slots) < SHORTEST_PAIRED_AXIS)
    return false;
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i)
    if (splits_units(&entry->tensor_maps[i], call->slots, entry->head_start ? LINE_BYTES : SECTOR_BYTES))
      return true;
  return false;
}

bool kci_make_tensor_maps(kci_piece *piece, const kc_cuda_entry *entry) {
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i) {
    piece->parameters[entry->parameter_count + i] = &piece->maps[i];
    if (!kci_make_tensor_map(&piece->maps[i], &entry->tensor_maps[i], piece->call->slots))
      return false;
  }
  return true;
}

kci_cu_result kci_enqueue(kci_piece *piece, const kc_cuda_entry *entry, void *function, unsigned slices) {
  kci_call *call = piece->call;
  for (uint32_t i = 0; i < entry->parameter_count; ++i)
    piece->parameters[i] = &call->slots[entry->parameter_slots[i]];

  int64_t points[3], parts = kci_count_parts(call, entry);
  kci_fold_grid(call, entry, points);
  if (entry->range_slot) {
    call->slots[entry->range_slot] = piece->first * parts;
    call->slots[entry->range_slot + 1] = piece->limit * parts;
    points[0] = piece->limit - piece->first;
  }
  points[0] *= parts;
  kci_geometry geometry = kci_choose_geometry(entry, points, piece->cuda->multiprocessor_count);
  if (entry->band_slot)
    memcpy(&call->slots[entry->band_slot], geometry.band, sizeof geometry.band);
  kci_cu_launch launch = {.shared_bytes = entry->shared_bytes, .stream = piece->cuda->handle};
  memcpy(launch.blocks, geometry.blocks, sizeof launch.blocks);
  memcpy(launch.threads, geometry.threads, sizeof launch.threads);
  unsigned pair = 1;
  launch.blocks[2] *= slices;
  if (slices == 1 && (entry->clusters & KC_CLUSTERS_PAIR) && launch.blocks[0] > 1 && launch.blocks[0] < INT32_MAX &&
      gains_from_pairs(call, entry)) {
    launch.blocks[0] += launch.blocks[0] % 2;
    pair = 2;
  }
  bool has_clusters = pair * slices > 1;
  kci_cu_launch_attribute attributes[] = {{KCI_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {1}},
                                          {KCI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {pair, 1, slices}}};
  launch.attributes = entry->starts_early ? attributes : attributes + 1;
  launch.attribute_count = (entry->starts_early != 0) + has_clusters;
  if (entry->head_start && !has_clusters)
    launch.blocks[0] = kci_min(launch.blocks[0], piece->cuda->multiprocessor_count);
  /* It returns sooner than cuLaunchKernel. */
  return kci_driver.cuLaunchKernelEx(&launch, function, piece->parameters, NULL);
}
