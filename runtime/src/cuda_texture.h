/* A texture on a GPU: a CUDA array, with every object that a kernel may reach it through. */
#pragma once

#include "array.h"
#include "cuda_stream.h"

enum { KCI_MAX_TEXTURE_RANK = 3, KCI_ADDRESS_MODE_COUNT = KC_ADDRESS_BORDER + 1 };

typedef struct kci_texture_format {
  kc_dtype dtype;
  int channels;
  int rank;
  int64_t shape[KCI_MAX_TEXTURE_RANK];
} kci_texture_format;

typedef struct kci_cuda_texture {
  kci_cuda_stream home; /* For its context alone: the stream may be gone. */
  kci_texture_format format;
  void *array;
  bool owns_array;
  /* An object that cannot exist is 0. */
  kci_cu_object surface;
  kci_cu_object stored;                           /* Gives texels as they are. */
  kci_cu_object filtered[KCI_ADDRESS_MODE_COUNT]; /* By kc_address_mode. */
  kci_range stand_in;                             /* The same for all textures of one CUDA array, and no others. */
  struct kci_cuda_texture *next;
} kci_cuda_texture;

bool kci_is_texel_type(kc_dtype dtype);

/* A row-major array with no data. Channels are its last axis, unless there is only one. */
kc_array kci_texels_like(const kci_texture_format *format);

/* Refuses a CUDA array that has no such format. */
kc_status kci_cuda_describe_array(const kci_cuda_stream *cuda, kci_subject subject, void *array,
                                  kci_texture_format *format);

/* Uses `borrowed_array`, or if that is null, makes an array of zeros. `texture` must not move until it is closed. */
kc_status kci_cuda_texture_open(kci_cuda_texture *texture, const kci_cuda_stream *cuda,
                                const kci_texture_format *format, void *borrowed_array);

/* Waits for all the work in the texture's context. */
void kci_cuda_texture_close(kci_cuda_texture *texture);

/* Waits for the stream. */
kc_status kci_cuda_zero_texture(const kci_cuda_stream *cuda, const kci_cuda_texture *texture);

/* Copies in stream order between arrays of one type and shape, of which one or both are the texels of textures. */
kc_status kci_cuda_copy_texels(const kci_cuda_stream *cuda, const kc_array *to, const kc_array *from);

/* Whether that can: the other array must be rows of packed texels, evenly spaced. */
bool kci_cuda_can_copy_texels(const kc_array *to, const kc_array *from);
