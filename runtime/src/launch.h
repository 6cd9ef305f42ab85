/* kc_launch on each kind of device. */
#pragma once

#include "stream.h"

kc_status kci_cpu_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments);

kc_status kci_cuda_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments);

static inline kc_status kci_fail_no_target(const kc_stream *stream, const char *name) {
  return kci_fail(KC_ERROR_NO_TARGET, "%s was not compiled for %s, so it cannot run on %s", name,
                  kci_is_cpu(stream) ? "the CPU" : "CUDA", stream->device_name);
}
