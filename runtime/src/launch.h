/* kc_launch on each kind of device. */
#pragma once

#include "stream.h"

kc_status kci_cpu_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments);

kc_status kci_cuda_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments);

static inline kc_status kci_fail_no_target(const kc_stream *stream, const char *name) {
  return kci_fail(KC_ERROR_NO_TARGET, "%s was not compiled for %s, so it cannot run on %s", name,
                  kci_is_cpu(stream) ? "the CPU" : "CUDA", stream->device_name);
}

static inline bool kci_is_target(const kc_stream *stream, const kc_module_info *module) {
  return kci_is_cpu(stream) ? module->targets_cpu != 0 : module->fatbin != NULL;
}

/* For a kernel that has no entry for the stream's kind of device. */
static inline kc_status kci_fail_no_entry(const kc_stream *stream, const kc_kernel_info *kernel) {
  if (!kci_is_target(stream, kernel->module))
    return kci_fail_no_target(stream, kernel->name);
  return kci_fail(KC_ERROR_NO_TARGET, "%s cannot run on %s: it calls native code that has no body for %s", kernel->name,
                  stream->device_name, kci_is_cpu(stream) ? "the CPU" : "CUDA");
}

kc_status kci_cpu_check_target(const kc_stream *stream, const kc_kernel_info *kernel);

static inline kc_status kci_cuda_check_target(const kc_stream *stream, const kc_kernel_info *kernel) {
  return kernel->module->fatbin && kernel->cuda_general.symbol ? KC_OK : kci_fail_no_entry(stream, kernel);
}

/* Without recording. */
static inline kc_status kci_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  return kci_is_cpu(stream) ? kci_cpu_launch(stream, kernel, arguments) : kci_cuda_launch(stream, kernel, arguments);
}
