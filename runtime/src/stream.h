/* What a stream holds on each kind of device. */
#pragma once

#include "array.h"
#include "cpu_stream.h"
#include "cuda_stream.h"

#include <stdatomic.h>

enum { KCI_PAGE_BITS = 12, KCI_PAGE_CACHE_BITS = 10 };

struct kc_stream {
  int32_t device;
  char device_name[20];
  kc_tape *tape; /* The one that is recording, or null. */
  union {
    kci_cpu_stream cpu;
    kci_cuda_stream cuda;
  };
  /* The last address of pages that the device was seen to reach. Asking the system at every launch would be too slow.
   */
  _Atomic uintptr_t reached_pages[1 << KCI_PAGE_CACHE_BITS];
};

static inline bool kci_is_cpu(const kc_stream *stream) { return stream->device == KC_DEVICE_CPU; }

/* For something that lies on another device than the stream's. */
kc_status kci_refuse_device(const kc_stream *stream, kci_subject subject, int32_t device);

kc_status kci_check_other_device(kc_stream *stream, kci_subject subject, const kc_array *array);

/* Checks that the stream's device can reach an array that is not empty. */
static inline kc_status kci_check_device(kc_stream *stream, kci_subject subject, const kc_array *array) {
  return array->device == stream->device ? KC_OK : kci_check_other_device(stream, subject, array);
}
