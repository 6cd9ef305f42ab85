/* A GPU as a device: its context, its stream and its faults. */
#pragma once

#include "cuda_driver.h"

#include <stdbool.h>

enum { KCI_ANY_ORDINAL = -1 };

typedef struct kci_cuda_stream {
  void *handle;
  bool owns_handle;
  void *context;
  unsigned long long context_id; /* Unlike the context's address, it is never used again. */
  int ordinal;
  int multiprocessor_count;
  kci_cu_address fault_record;
} kci_cuda_stream;

/* Makes a new CUDA stream in a GPU's primary context. */
kc_status kci_cuda_open(kci_cuda_stream *cuda, int ordinal);

/* Uses the application's stream, which must be on GPU `ordinal` unless that is KCI_ANY_ORDINAL. */
kc_status kci_cuda_borrow(kci_cuda_stream *cuda, void *handle, int ordinal);

void kci_cuda_close(kci_cuda_stream *cuda);

/* Waits for the stream, then reads and clears its fault record. */
kc_status kci_cuda_take_fault(const kci_cuda_stream *cuda, kc_fault_record *fault);

kc_status kci_cuda_check_address(const kci_cuda_stream *cuda, kci_subject subject, const void *address);

/* Makes the stream's context current, and returns what to give kci_cuda_leave. If that fails, so does the next call. */
static inline void *kci_cuda_enter(const kci_cuda_stream *cuda) {
  void *previous = NULL;
  kci_driver.cuCtxGetCurrent(&previous);
  if (previous == cuda->context)
    return previous;
  kci_driver.cuCtxSetCurrent(cuda->context);
  /* A thread with no context may keep the one that the CUDA runtime would give it, which saves switching each time. */
  return !previous && cuda->owns_handle && cuda->ordinal == 0 ? cuda->context : previous;
}

static inline void kci_cuda_leave(const kci_cuda_stream *cuda, void *previous) {
  if (previous != cuda->context)
    kci_driver.cuCtxSetCurrent(previous);
}

/* Calls `set_up` in the stream's context, where it may allocate even while a CUDA graph is being captured. */
kci_cu_result kci_cuda_set_up(const kci_cuda_stream *cuda, kci_cu_result (*set_up)(void *), void *closure);
