/* One launch's arguments: checked, spread over slots, and summed up for the choice of a variant. */
#pragma once

#include "stream.h"

typedef struct kci_call {
  const kc_kernel_info *kernel;
  kc_fault_record fault; /* Of the plan, and of a run on the CPU. */
  const int64_t *grid;   /* The points along each axis. */
  int64_t point_count;
  bool fast;          /* The arguments suit the fast variants... */
  bool fast_for_cuda; /* ...and meet the further needs of the one for CUDA. */
  uint64_t slots[KC_MAX_SLOTS];
  int64_t plan_results[1 + KC_MAX_GRID_RANK + KC_MAX_SLOTS];
} kci_call;

/* `global_addresses` has those of the module's globals on a GPU, and is null for the CPU. */
kc_status kci_prepare_call(kci_call *call, kc_stream *stream, const kc_kernel_info *kernel,
                           const void *const *arguments, const uintptr_t *global_addresses);
