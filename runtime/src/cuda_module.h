/* A module's fatbin, loaded into CUDA contexts. */
#pragma once

#include "cuda_slices.h"
#include "cuda_stream.h"

typedef struct kci_cuda_functions {
  void *fast; /* Null where the kernel has no such entry. */
  void *general;
  void *gather;
  void *tilings[KC_MAX_TILINGS];
  kci_slice_room rooms[KC_MAX_TILINGS];
} kci_cuda_functions;

/* A module's `state` heads a list of these, one for each context. They never change, so launches need no lock. */
typedef struct kci_cuda_module {
  const struct kci_cuda_module *next;
  unsigned long long context_id;
  void *library; /* The same in all. */
  kci_cu_address *global_addresses;
  kci_cuda_functions kernels[];
} kci_cuda_module;

/* Finds the module in the stream's context, loading all of it if this is its first use there. It has a fatbin. */
kc_status kci_cuda_load(const kci_cuda_stream *cuda, const kc_module_info *module, const kci_cuda_module **loaded);
