/* What a texture holds.
 *
 * Its `texels` let the tests of overlap and the tape, which know memory by its bytes, treat it as an array. On the CPU
 * they are its memory. A CUDA array has no address, so there they lie in a range that no memory can have. */
#pragma once

#include "cuda_texture.h"
#include "stream.h"

/* The `device` of texels, which keeps them out of every place that needs an array. `reserved[0]` is their texture. */
enum { KCI_DEVICE_TEXELS = INT32_MIN };

struct kc_texture {
  kc_array texels;
  int32_t device;
  int channels;
  union {
    void *host_memory;
    kci_cuda_texture cuda;
  };
};

static inline bool kci_is_texels(const kc_array *array) { return array->device == KCI_DEVICE_TEXELS; }

static inline const kc_texture *kci_texture_of(const kc_array *texels) {
  return (const kc_texture *)(uintptr_t)texels->reserved[0];
}

/* Checks that texels are the whole of a texture that the stream can use. */
kc_status kci_check_texels(const kc_stream *stream, kci_subject subject, const kc_array *texels);

/* kci_check_device, where a texture's texels will do too. */
static inline kc_status kci_check_array_or_texels(kc_stream *stream, kci_subject subject, const kc_array *array) {
  return kci_is_texels(array) ? kci_check_texels(stream, subject, array) : kci_check_device(stream, subject, array);
}

/* Checks all but the extents of a texture or surface argument, which may be null. */
kc_status kci_check_texture(const kc_stream *stream, kci_subject subject, const kc_parameter_info *parameter,
                            const kc_texture *texture);
