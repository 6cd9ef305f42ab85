/* Moves texels to and from CUDA arrays. */
#include "texture.h"

/* CUDA cannot fill an array, so zeros are copied in from a buffer of at most this size, which holds any row. */
enum { ZEROS_BYTES = 16 << 20 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t texel_bytes(const kci_texture_format *format) { return kc_dtype_size(format->dtype) * format->channels; }

/* Unlike an array's descriptor, a copy counts a missing axis as 1. */
static kci_cu_copy_3d copy_of_all(const kci_texture_format *format) {
  return (kci_cu_copy_3d){.width = format->shape[format->rank - 1] * texel_bytes(format),
                          .height = format->rank > 1 ? format->shape[format->rank - 2] : 1,
                          .depth = format->rank > 2 ? format->shape[0] : 1};
}

static kci_cu_copy_3d_side side_in_array(const kci_cuda_texture *texture) {
  return (kci_cu_copy_3d_side){.memory_type = KCI_CU_MEMORYTYPE_ARRAY, .array = texture->array};
}

static kci_cu_copy_3d_side side_in_memory(kci_cu_address address, size_t pitch, size_t height) {
  return (kci_cu_copy_3d_side){
      .memory_type = KCI_CU_MEMORYTYPE_UNIFIED, .address = address, .pitch = pitch, .height = height};
}

/* Copying */

/* An axis of extent 1, or one that is missing, steps over the axes inside it. */
static int64_t stride_of(const kc_array *array, int axis, int64_t packed_stride) {
  return axis >= 0 && array->shape[axis] > 1 ? array->strides[axis] : packed_stride;
}

static bool find_side(const kc_array *array, const kci_texture_format *format, kci_cu_copy_3d_side *side) {
  if (kci_is_texels(array)) {
    *side = side_in_array(&kci_texture_of(array)->cuda);
    return true;
  }
  kci_cu_copy_3d all = copy_of_all(format);
  int64_t texel = (int64_t)texel_bytes(format), width = (int64_t)all.width, height = (int64_t)all.height;
  int rank = format->rank;
  if (format->channels > 1 && array->strides[rank] != (int64_t)kc_dtype_size(format->dtype))
    return false;
  int64_t pitch = stride_of(array, rank - 2, width);
  if (stride_of(array, rank - 1, texel) != texel || pitch < width || pitch > INT32_MAX)
    return false;
  int64_t slice = stride_of(array, rank - 3, pitch * height);
  *side = side_in_memory((uintptr_t)array->data, pitch, slice / pitch);
  return (side->address | pitch) % texel == 0 && slice % pitch == 0 && slice >= pitch * height &&
         slice / pitch <= INT32_MAX;
}

static bool plan_copy(const kc_array *to, const kc_array *from, kci_cu_copy_3d *copy) {
  const kci_texture_format *format = &kci_texture_of(kci_is_texels(to) ? to : from)->cuda.format;
  /* Arrays of one shape may still be textures of different ranks and channels. */
  if (kci_is_texels(from) && kci_texture_of(from)->channels != format->channels)
    return false;
  *copy = copy_of_all(format);
  return find_side(to, format, &copy->destination) && find_side(from, format, &copy->source);
}

bool kci_cuda_can_copy_texels(const kc_array *to, const kc_array *from) {
  kci_cu_copy_3d copy;
  return plan_copy(to, from, &copy);
}

kc_status kci_cuda_copy_texels(const kci_cuda_stream *cuda, const kc_array *to, const kc_array *from) {
  kci_cu_copy_3d copy;
  plan_copy(to, from, &copy);
  void *previous = kci_cuda_enter(cuda);
  kci_cu_result result = kci_driver.cuMemcpy3DAsync(&copy, cuda->handle);
  kci_cuda_leave(cuda, previous);
  return kci_cuda_status(result, "copy", "a texture");
}

/* Zeroing */

static kci_cu_result spread_zeros(const kci_cuda_stream *cuda, kci_cu_copy_3d all, kci_cu_copy_3d piece) {
  size_t height = piece.height, depth = piece.depth;
  KCI_CUDA_TRY(kci_driver.cuMemsetD8Async(piece.source.address, 0, piece.width * height * depth, cuda->handle));
  for (kci_cu_copy_3d_side *to = &piece.destination; to->z < all.depth; to->z += depth) {
    for (to->y = 0; to->y < all.height; to->y += height) {
      piece.height = smaller(height, all.height - to->y);
      piece.depth = smaller(depth, all.depth - to->z);
      KCI_CUDA_TRY(kci_driver.cuMemcpy3DAsync(&piece, cuda->handle));
    }
  }
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result zero(const kci_cuda_stream *cuda, const kci_cuda_texture *texture) {
  kci_cu_copy_3d all = copy_of_all(&texture->format), piece = all;
  piece.height = smaller(all.height, ZEROS_BYTES / all.width);
  piece.depth = smaller(all.depth, ZEROS_BYTES / (all.width * piece.height));
  kci_cu_address zeros;
  KCI_CUDA_TRY(kci_driver.cuMemAlloc(&zeros, piece.width * piece.height * piece.depth));
  piece.source = side_in_memory(zeros, piece.width, piece.height);
  piece.destination = side_in_array(texture);
  kci_cu_result result = spread_zeros(cuda, all, piece), waited = kci_driver.cuStreamSynchronize(cuda->handle);
  kci_driver.cuMemFree(zeros);
  return result == KCI_CUDA_SUCCESS ? waited : result;
}

kc_status kci_cuda_zero_texture(const kci_cuda_stream *cuda, const kci_cuda_texture *texture) {
  void *previous = kci_cuda_enter(cuda);
  kci_cu_result result = zero(cuda, texture);
  kci_cuda_leave(cuda, previous);
  return kci_cuda_status(result, "zero", "a texture");
}
