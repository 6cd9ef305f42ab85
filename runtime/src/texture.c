/* A texture's life, and the checks of one that is used. */
#include "texture.h"

#include "copy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_ALIGNMENT = 64 };

/* By rank. They are CUDA's for surfaces, which are no higher than those for textures. */
static const int64_t max_extents[KCI_MAX_TEXTURE_RANK + 1] = {0, 32768, 65536, 16384};

/* Making one */

static kc_status check_extents(kci_subject subject, const kci_texture_format *format) {
  for (int axis = 0; axis < format->rank; ++axis) {
    if (format->shape[axis] < 1 || format->shape[axis] > max_extents[format->rank])
      return kci_refuse(KC_ERROR_SHAPE, subject,
                        "has extent %" PRId64 " on axis %d, but those of a texture of rank %d are from 1 to %" PRId64,
                        format->shape[axis], axis, format->rank, max_extents[format->rank]);
  }
  return KC_OK;
}

static kc_status check_texel_type(const char *function, kc_dtype dtype, int channels) {
  if (!kci_is_texel_type(dtype))
    return kci_refuse(KC_ERROR_TYPE, (kci_subject){function, "dtype"},
                      "is %s, but texels are f32, f16, or integers of 8, 16 or 32 bits", kci_dtype_name(dtype));
  if (channels != 1 && channels != 2 && channels != 4)
    return kci_refuse(KC_ERROR_TYPE, (kci_subject){function, "channels"}, "is %d, but a texture has 1, 2 or 4",
                      channels);
  return KC_OK;
}

static kc_status allocate_on_host(kc_texture *texture) {
  size_t bytes = kci_packed_bytes(&texture->texels);
  /* Unlike a memset, calloc leaves the pages of a large texture untouched. */
  texture->host_memory = calloc(1, bytes + HOST_ALIGNMENT);
  if (!texture->host_memory)
    return kci_fail(KC_ERROR_OUT_OF_MEMORY, "cannot allocate a texture of %zu bytes on cpu", bytes);
  texture->texels.data = (void *)(((uintptr_t)texture->host_memory + HOST_ALIGNMENT) & -(uintptr_t)HOST_ALIGNMENT);
  return KC_OK;
}

static kc_status open_on_cuda(kc_texture *texture, const kc_stream *stream, const kci_texture_format *format,
                              void *borrowed_array) {
  KCI_TRY(kci_cuda_texture_open(&texture->cuda, &stream->cuda, format, borrowed_array));
  texture->texels.data = (void *)texture->cuda.stand_in.begin;
  return KC_OK;
}

static kc_status make(kc_stream *stream, kc_texture **result, const kci_texture_format *format, void *borrowed_array) {
  kc_texture *texture = malloc(sizeof *texture);
  if (!texture)
    return kci_fail_no_memory("a texture");
  *texture = (kc_texture){.texels = kci_texels_like(format), .device = stream->device, .channels = format->channels};
  texture->texels.device = KCI_DEVICE_TEXELS;
  texture->texels.reserved[0] = (uintptr_t)texture;
  kc_status status =
      kci_is_cpu(stream) ? allocate_on_host(texture) : open_on_cuda(texture, stream, format, borrowed_array);
  if (status == KC_OK)
    *result = texture;
  else
    free(texture);
  return status;
}

kc_status kc_texture_create(kc_stream *stream, kc_texture **texture, kc_dtype dtype, int channels, int rank,
                            const int64_t *shape) {
  KCI_TRY(kci_require(texture, __func__, "texture"));
  *texture = NULL;
  KCI_TRY(kci_require(stream, __func__, "stream"));
  KCI_TRY(check_texel_type(__func__, dtype, channels));
  if (rank < 1 || rank > KCI_MAX_TEXTURE_RANK)
    return kci_refuse(KC_ERROR_RANK, (kci_subject){__func__, "rank"}, "is %d, but a texture has rank 1, 2 or 3", rank);
  KCI_TRY(kci_require(shape, __func__, "shape"));
  kci_texture_format format = {.dtype = dtype, .channels = channels, .rank = rank};
  memcpy(format.shape, shape, rank * sizeof *shape);
  KCI_TRY(check_extents((kci_subject){__func__, "shape"}, &format));
  return make(stream, texture, &format, NULL);
}

kc_status kc_texture_from_cuda(kc_stream *stream, kc_texture **texture, void *cuda_array) {
  kci_subject subject = {__func__, "cuda_array"};
  KCI_TRY(kci_require(texture, __func__, "texture"));
  *texture = NULL;
  KCI_TRY(kci_require(stream, __func__, "stream"));
  KCI_TRY(kci_require(cuda_array, __func__, subject.name));
  if (kci_is_cpu(stream))
    return kci_refuse(KC_ERROR_DEVICE, subject, "is on a GPU, but the stream is on cpu");
  kci_texture_format format;
  KCI_TRY(kci_cuda_describe_array(&stream->cuda, subject, cuda_array, &format));
  KCI_TRY(check_extents(subject, &format));
  return make(stream, texture, &format, cuda_array);
}

void kc_texture_destroy(kc_texture *texture) {
  if (!texture)
    return;
  if (texture->device == KC_DEVICE_CPU)
    free(texture->host_memory);
  else
    kci_cuda_texture_close(&texture->cuda);
  free(texture);
}

/* Asking about one */

kc_array kc_texture_texels(const kc_texture *texture) { return texture ? texture->texels : (kc_array){0}; }

int kc_texture_rank(const kc_texture *texture) { return texture ? texture->texels.rank - (texture->channels > 1) : 0; }

int kc_texture_channels(const kc_texture *texture) { return texture ? texture->channels : 0; }

int32_t kc_texture_device(const kc_texture *texture) { return texture ? texture->device : KC_DEVICE_UNSTATED; }

void *kc_texture_cuda_array(const kc_texture *texture) {
  return texture && texture->device != KC_DEVICE_CPU ? texture->cuda.array : NULL;
}

/* Using one */

static kc_status check_place(const kc_stream *stream, kci_subject subject, const kc_texture *texture) {
  if (texture->device != stream->device)
    return kci_refuse_device(stream, subject, texture->device);
  if (!kci_is_cpu(stream) && texture->cuda.home.context_id != stream->cuda.context_id)
    return kci_refuse(KC_ERROR_DEVICE, subject, "belongs to another CUDA context than the stream");
  return KC_OK;
}

kc_status kci_check_texels(const kc_stream *stream, kci_subject subject, const kc_array *texels) {
  const kc_texture *texture = kci_texture_of(texels);
  if (!texture || memcmp(texels, &texture->texels, sizeof *texels) != 0)
    return kci_refuse(KC_ERROR_SHAPE, subject, "must be the whole of a texture, as kc_texture_texels gives it");
  return check_place(stream, subject, texture);
}

kc_status kci_check_texture(const kc_stream *stream, kci_subject subject, const kc_parameter_info *parameter,
                            const kc_texture *texture) {
  KCI_TRY(kci_require(texture, subject.function, subject.name));
  uint32_t components = parameter->axes[parameter->rank - 1].components;
  int channels = components ? (int)components : 1, rank = (int)parameter->rank - (components != 0);
  if (texture->texels.dtype != parameter->dtype)
    return kci_refuse(KC_ERROR_TYPE, subject, "has %s texels, but its type is %s",
                      kci_dtype_name(texture->texels.dtype), parameter->type);
  if (texture->channels != channels)
    return kci_refuse(KC_ERROR_TYPE, subject, "has %d channel%s, but %s needs %d", texture->channels,
                      texture->channels == 1 ? "" : "s", parameter->type, channels);
  if (kc_texture_rank(texture) != rank)
    return kci_refuse(KC_ERROR_RANK, subject, "has rank %d, but %s needs rank %d", kc_texture_rank(texture),
                      parameter->type, rank);
  KCI_TRY(check_place(stream, subject, texture));
  if (parameter->kind == KC_PARAMETER_SURFACE && !kci_is_cpu(stream) && !texture->cuda.surface)
    return kci_refuse(KC_ERROR_TYPE, subject,
                      "cannot be a surface: its CUDA array was made without cudaArraySurfaceLoadStore");
  return KC_OK;
}

static kc_status check_transfer(kci_subject subject, const kc_texture *texture, const kc_array *array) {
  KCI_TRY(kci_require(texture, subject.function, "texture"));
  KCI_TRY(kci_check_description(subject, array));
  return kci_check_alike(subject, array, "texture", &texture->texels);
}

kc_status kc_texture_upload(kc_stream *stream, kc_texture *texture, kc_array source) {
  kci_subject from = {__func__, "source"};
  KCI_TRY(check_transfer(from, texture, &source));
  return kci_copy(stream, (kci_subject){__func__, "texture"}, &texture->texels, from, &source);
}

kc_status kc_texture_download(kc_stream *stream, const kc_texture *texture, kc_array destination) {
  kci_subject to = {__func__, "destination"};
  KCI_TRY(check_transfer(to, texture, &destination));
  return kci_copy(stream, to, &destination, (kci_subject){__func__, "texture"}, &texture->texels);
}
