/* Chooses the blocks and threads of a CUDA launch. */
#pragma once

#include <kernelc/abi.h>

typedef struct kci_geometry {
  uint32_t blocks[3];
  uint32_t threads[3]; /* In each block. */
  uint64_t band[KC_BAND_SLOTS];
} kci_geometry;

/* `points` has the grid's size along x, y and z, each at least 1, and their product is below 2^63. */
kci_geometry kci_choose_geometry(const kc_cuda_entry *entry, const int64_t points[3], int multiprocessor_count);
