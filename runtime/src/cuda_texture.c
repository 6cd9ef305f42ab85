/* Makes and destroys CUDA arrays and their objects. cuda_texture_copy.c moves their texels. */
#include "cuda_texture.h"

#include <pthread.h>

/* Formats */

static const uint8_t array_formats[KC_F32 + 1] = {
    [KC_I8] = KCI_CU_AD_FORMAT_SIGNED_INT8,     [KC_I16] = KCI_CU_AD_FORMAT_SIGNED_INT16,
    [KC_I32] = KCI_CU_AD_FORMAT_SIGNED_INT32,   [KC_U8] = KCI_CU_AD_FORMAT_UNSIGNED_INT8,
    [KC_U16] = KCI_CU_AD_FORMAT_UNSIGNED_INT16, [KC_U32] = KCI_CU_AD_FORMAT_UNSIGNED_INT32,
    [KC_F16] = KCI_CU_AD_FORMAT_HALF,           [KC_F32] = KCI_CU_AD_FORMAT_FLOAT,
};

bool kci_is_texel_type(kc_dtype dtype) { return (size_t)dtype < sizeof array_formats && array_formats[dtype]; }

kc_array kci_texels_like(const kci_texture_format *format) {
  int64_t shape[KCI_MAX_TEXTURE_RANK + 1];
  for (int axis = 0; axis <= format->rank; ++axis)
    shape[axis] = axis < format->rank ? format->shape[axis] : format->channels;
  return kc_array_of(NULL, format->dtype, format->rank + (format->channels > 1), shape);
}

kc_status kci_cuda_describe_array(const kci_cuda_stream *cuda, kci_subject subject, void *array,
                                  kci_texture_format *format) {
  kci_cu_array_descriptor descriptor;
  void *previous = kci_cuda_enter(cuda);
  kci_cu_result result = kci_driver.cuArray3DGetDescriptor(&descriptor, array);
  kci_cuda_leave(cuda, previous);
  KCI_TRY(kci_cuda_status(result, "inspect", subject.name));
  if (descriptor.flags & (KCI_CUDA_ARRAY3D_LAYERED | KCI_CUDA_ARRAY3D_CUBEMAP))
    return kci_refuse(KC_ERROR_TYPE, subject, "is layered or a cube map, which a texture cannot be");

  *format = (kci_texture_format){.channels = (int)descriptor.channels};
  size_t extents[] = {descriptor.depth, descriptor.height, descriptor.width};
  for (int axis = descriptor.depth ? 0 : descriptor.height ? 1 : 2; axis < KCI_MAX_TEXTURE_RANK; ++axis)
    format->shape[format->rank++] = (int64_t)extents[axis];
  for (format->dtype = KC_I8; format->dtype <= KC_F32; ++format->dtype) {
    if (array_formats[format->dtype] == descriptor.format)
      return KC_OK;
  }
  return kci_refuse(KC_ERROR_TYPE, subject, "has the format %#x, but texels are f32, f16, or plain integers",
                    descriptor.format);
}

/* Stand-in addresses */

/* No process has memory this high. */
#define FIRST_STAND_IN ((uintptr_t)1 << 60)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static kci_cuda_texture *open_textures; /* In the order of their stand-ins. */

static kci_cuda_texture **find_twin(const void *array, size_t bytes) {
  for (kci_cuda_texture **link = &open_textures; *link; link = &(*link)->next) {
    if ((*link)->array == array && (*link)->stand_in.end - (*link)->stand_in.begin == bytes)
      return link;
  }
  return NULL;
}

static kci_cuda_texture **find_gap(size_t bytes, uintptr_t *begin) {
  kci_cuda_texture **link = &open_textures;
  /* A tape aligns gradients as their arrays are. */
  for (*begin = FIRST_STAND_IN; *link && (*link)->stand_in.begin < *begin + bytes; link = &(*link)->next)
    *begin = ((*link)->stand_in.end + 63) & -(uintptr_t)64;
  return link;
}

static void take_stand_in(kci_cuda_texture *texture) {
  kc_array texels = kci_texels_like(&texture->format);
  size_t bytes = kci_packed_bytes(&texels);
  pthread_mutex_lock(&mutex);
  kci_cuda_texture **link = texture->owns_array ? NULL : find_twin(texture->array, bytes);
  uintptr_t begin;
  if (link)
    begin = (*link)->stand_in.begin;
  else
    link = find_gap(bytes, &begin);
  texture->stand_in = (kci_range){begin, begin + bytes};
  texture->next = *link;
  *link = texture;
  pthread_mutex_unlock(&mutex);
}

static void return_stand_in(const kci_cuda_texture *texture) {
  pthread_mutex_lock(&mutex);
  kci_cuda_texture **link = &open_textures;
  while (*link != texture)
    link = &(*link)->next;
  *link = texture->next;
  pthread_mutex_unlock(&mutex);
}

/* The array and its objects. The driver may leave anything in the result of a call that fails. */

static kci_cu_result create_array(kci_cuda_texture *texture) {
  const kci_texture_format *format = &texture->format;
  /* An axis that the array lacks has the extent 0. */
  kci_cu_array_descriptor descriptor = {.width = format->shape[format->rank - 1],
                                        .height = format->rank > 1 ? format->shape[format->rank - 2] : 0,
                                        .depth = format->rank > 2 ? format->shape[0] : 0,
                                        .format = array_formats[format->dtype],
                                        .channels = format->channels,
                                        .flags = KCI_CUDA_ARRAY3D_SURFACE_LDST};
  void *array;
  KCI_CUDA_TRY(kci_driver.cuArray3DCreate(&array, &descriptor));
  texture->array = array;
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result create_sampler(const kci_cu_resource *resource, int rank, int address_mode, int filter_mode,
                                    unsigned flags, kci_cu_object *object) {
  kci_cu_sampling sampling = {.filter_mode = filter_mode, .flags = flags};
  /* The hardware filters along an axis that the texture lacks, too, and would blend in its border. */
  for (int axis = 0; axis < 3; ++axis)
    sampling.address_modes[axis] = axis < rank ? address_mode : KCI_CU_TR_ADDRESS_MODE_CLAMP;
  kci_cu_object created;
  KCI_CUDA_TRY(kci_driver.cuTexObjectCreate(&created, resource, &sampling, NULL));
  *object = created;
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result create_samplers(kci_cuda_texture *texture, const kci_cu_resource *resource) {
  static const struct {
    uint8_t address_mode;
    uint8_t flags;
  } modes[KCI_ADDRESS_MODE_COUNT] = {
      [KC_ADDRESS_CLAMP] = {KCI_CU_TR_ADDRESS_MODE_CLAMP, 0},
      [KC_ADDRESS_WRAP] = {KCI_CU_TR_ADDRESS_MODE_WRAP, KCI_CU_TRSF_NORMALIZED_COORDINATES},
      [KC_ADDRESS_MIRROR] = {KCI_CU_TR_ADDRESS_MODE_MIRROR, KCI_CU_TRSF_NORMALIZED_COORDINATES},
      [KC_ADDRESS_BORDER] = {KCI_CU_TR_ADDRESS_MODE_BORDER, 0},
  };
  kc_dtype dtype = texture->format.dtype;
  int rank = texture->format.rank;
  KCI_CUDA_TRY(create_sampler(resource, rank, KCI_CU_TR_ADDRESS_MODE_CLAMP, KCI_CU_TR_FILTER_MODE_POINT,
                              kci_is_float(dtype) ? 0 : KCI_CU_TRSF_READ_AS_INTEGER, &texture->stored));
  for (int mode = 0; mode < KCI_ADDRESS_MODE_COUNT && dtype != KC_I32 && dtype != KC_U32; ++mode)
    KCI_CUDA_TRY(create_sampler(resource, rank, modes[mode].address_mode, KCI_CU_TR_FILTER_MODE_LINEAR,
                                modes[mode].flags, &texture->filtered[mode]));
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result create_surface(kci_cuda_texture *texture, const kci_cu_resource *resource) {
  kci_cu_array_descriptor descriptor;
  KCI_CUDA_TRY(kci_driver.cuArray3DGetDescriptor(&descriptor, texture->array));
  if (!(descriptor.flags & KCI_CUDA_ARRAY3D_SURFACE_LDST))
    return KCI_CUDA_SUCCESS;
  kci_cu_object created;
  KCI_CUDA_TRY(kci_driver.cuSurfObjectCreate(&created, resource));
  texture->surface = created;
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result acquire(void *closure) {
  kci_cuda_texture *texture = closure;
  if (texture->owns_array)
    KCI_CUDA_TRY(create_array(texture));
  kci_cu_resource resource = {.type = KCI_CU_RESOURCE_TYPE_ARRAY, .array = texture->array};
  KCI_CUDA_TRY(create_samplers(texture, &resource));
  return create_surface(texture, &resource);
}

static kci_cu_result release(void *closure) {
  const kci_cuda_texture *texture = closure;
  /* Kernels on any stream may still be using the objects, and destroying them does not wait. */
  kci_driver.cuCtxSynchronize();
  if (texture->surface)
    kci_driver.cuSurfObjectDestroy(texture->surface);
  if (texture->stored)
    kci_driver.cuTexObjectDestroy(texture->stored);
  for (int mode = 0; mode < KCI_ADDRESS_MODE_COUNT; ++mode) {
    if (texture->filtered[mode])
      kci_driver.cuTexObjectDestroy(texture->filtered[mode]);
  }
  return texture->owns_array && texture->array ? kci_driver.cuArrayDestroy(texture->array) : KCI_CUDA_SUCCESS;
}

kc_status kci_cuda_texture_open(kci_cuda_texture *texture, const kci_cuda_stream *cuda,
                                const kci_texture_format *format, void *borrowed_array) {
  *texture =
      (kci_cuda_texture){.home = *cuda, .format = *format, .array = borrowed_array, .owns_array = !borrowed_array};
  kc_status status = kci_cuda_status(kci_cuda_set_up(cuda, acquire, texture), "make", "a texture");
  if (status == KC_OK && texture->owns_array)
    status = kci_cuda_zero_texture(cuda, texture);
  if (status == KC_OK)
    take_stand_in(texture);
  else
    kci_cuda_set_up(cuda, release, texture);
  return status;
}

void kci_cuda_texture_close(kci_cuda_texture *texture) {
  return_stand_in(texture);
  kci_cuda_set_up(&texture->home, release, texture);
}
