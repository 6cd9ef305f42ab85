/* How many blocks of a cluster share out the trips of one tile program. */
#pragma once

#include "cuda_driver.h"

#include <kernelc/abi.h>

enum { KCI_MAX_SLICES = 8 };

/* For each number of slices from 2 on, the most programs that the GPU runs at once. */
typedef struct kci_slice_room {
  int programs[KCI_MAX_SLICES + 1];
} kci_slice_room;

/* Leaves `room` empty if the entry cannot be sliced. */
void kci_measure_slice_room(kci_slice_room *room, const kc_cuda_entry *entry, void *function);

/* The most with which all of the programs still run at once. */
unsigned kci_choose_slices(const kci_slice_room *room, int64_t programs);
