#include "cuda_slices.h"

void kci_measure_slice_room(kci_slice_room *room, const kc_cuda_entry *entry, void *function) {
  if (!function || !(entry->clusters & KC_CLUSTERS_SLICE) || entry->tensor_map_count == 0)
    return;
  /* A cluster has to fit one group of multiprocessors, and those differ in size. One that fits none is an error. */
  for (unsigned slices = 2; slices <= KCI_MAX_SLICES; ++slices) {
    kci_cu_launch_attribute cluster = {KCI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {1, 1, slices}};
    kci_cu_launch launch = {{1, 1, slices}, {entry->block[0], 1, 1}, entry->shared_bytes, NULL, &cluster, 1};
    if (kci_driver.cuOccupancyMaxActiveClusters(&room->programs[slices], function, &launch) != KCI_CUDA_SUCCESS)
      room->programs[slices] = 0;
  }
}

unsigned kci_choose_slices(const kci_slice_room *room, int64_t programs) {
  unsigned slices = 1;
  while (slices < KCI_MAX_SLICES && programs <= room->programs[slices + 1])
    ++slices;
  return slices;
}
