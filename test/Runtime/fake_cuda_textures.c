/* The fake driver's CUDA arrays, and their objects. It refuses what the real one documents as invalid. */
#include "fake_cuda.h"

#include <stdlib.h>
#include <string.h>

typedef struct fake_array {
  kci_cu_array_descriptor descriptor;
  void *context;
  size_t texel_bytes, height, depth;
  char texels[];
} fake_array;

#define REQUIRE(condition)                                                                                             \
  if (!(condition))                                                                                                    \
  return KCI_CUDA_ERROR_INVALID_VALUE

static kci_cu_result begin_call(void) {
  ++fake_cuda.call_count;
  REQUIRE(fake_cuda.current_context);
  return --fake_cuda.calls_until_failure == 0 ? KCI_CUDA_ERROR_OUT_OF_MEMORY : KCI_CUDA_SUCCESS;
}

static size_t scalar_bytes(unsigned format) {
  if (format == KCI_CU_AD_FORMAT_SIGNED_INT8 || format == KCI_CU_AD_FORMAT_UNSIGNED_INT8)
    return 1;
  bool is_short = format == KCI_CU_AD_FORMAT_SIGNED_INT16 || format == KCI_CU_AD_FORMAT_UNSIGNED_INT16;
  return is_short || format == KCI_CU_AD_FORMAT_HALF ? 2 : 4;
}

kci_cu_result cuCtxSynchronize(void) {
  return fake_cuda.current_context ? KCI_CUDA_SUCCESS : KCI_CUDA_ERROR_INVALID_VALUE;
}

kci_cu_result cuArray3DCreate_v2(void **array, const kci_cu_array_descriptor *descriptor) {
  KCI_CUDA_TRY(begin_call());
  REQUIRE(descriptor->width > 0 && (descriptor->height > 0 || descriptor->depth == 0));
  fake_array header = {*descriptor, fake_cuda.current_context, scalar_bytes(descriptor->format) * descriptor->channels,
                       descriptor->height ? descriptor->height : 1, descriptor->depth ? descriptor->depth : 1};
  size_t bytes = header.texel_bytes * descriptor->width * header.height * header.depth;
  fake_array *created = bytes > 1 << 30 ? NULL : malloc(sizeof header + bytes);
  if (!created)
    return KCI_CUDA_ERROR_OUT_OF_MEMORY;
  *created = header;
  memset(created->texels, 0xff, bytes);
  *array = created;
  ++fake_cuda.array_count;
  return KCI_CUDA_SUCCESS;
}

kci_cu_result cuArray3DGetDescriptor_v2(kci_cu_array_descriptor *descriptor, void *array) {
  KCI_CUDA_TRY(begin_call());
  *descriptor = ((fake_array *)array)->descriptor;
  return KCI_CUDA_SUCCESS;
}

kci_cu_result cuArrayDestroy(void *array) {
  REQUIRE(((fake_array *)array)->context == fake_cuda.current_context);
  free(array);
  --fake_cuda.array_count;
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result create_object(kci_cu_object *object, fake_cuda_object value) {
  *object = 1;
  KCI_CUDA_TRY(begin_call());
  REQUIRE(((fake_array *)value.array)->context == fake_cuda.current_context);
  *object = (uintptr_t)memcpy(malloc(sizeof value), &value, sizeof value);
  ++fake_cuda.object_count;
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result destroy_object(kci_cu_object object, bool is_surface) {
  REQUIRE(fake_cuda.current_context && ((fake_cuda_object *)object)->is_surface == is_surface);
  free((void *)object);
  --fake_cuda.object_count;
  return KCI_CUDA_SUCCESS;
}

kci_cu_result cuTexObjectCreate(kci_cu_object *object, const kci_cu_resource *resource, const kci_cu_sampling *sampling,
                                const void *view) {
  unsigned format = ((fake_array *)resource->array)->descriptor.format;
  bool gives_integers = (sampling->flags & KCI_CU_TRSF_READ_AS_INTEGER) || format == KCI_CU_AD_FORMAT_SIGNED_INT32 ||
                        format == KCI_CU_AD_FORMAT_UNSIGNED_INT32;
  REQUIRE(!gives_integers || sampling->filter_mode == KCI_CU_TR_FILTER_MODE_POINT);
  return create_object(object, (fake_cuda_object){.array = resource->array, .sampling = *sampling});
}

kci_cu_result cuTexObjectDestroy(kci_cu_object object) { return destroy_object(object, false); }

kci_cu_result cuSurfObjectCreate(kci_cu_object *object, const kci_cu_resource *resource) {
  REQUIRE(((fake_array *)resource->array)->descriptor.flags & KCI_CUDA_ARRAY3D_SURFACE_LDST);
  return create_object(object, (fake_cuda_object){.array = resource->array, .is_surface = true});
}

kci_cu_result cuSurfObjectDestroy(kci_cu_object object) { return destroy_object(object, true); }

/* Turns an array into pitched memory. */
static kci_cu_result resolve(const kci_cu_copy_3d *copy, kci_cu_copy_3d_side *side) {
  if (side->memory_type == KCI_CU_MEMORYTYPE_ARRAY) {
    const fake_array *array = side->array;
    REQUIRE(array->context == fake_cuda.current_context && side->z + copy->depth <= array->depth);
    REQUIRE(copy->width % array->texel_bytes == 0);
    side->address = (uintptr_t)array->texels;
    side->pitch = array->texel_bytes * array->descriptor.width;
    side->height = array->height;
  }
  REQUIRE(side->x + copy->width <= side->pitch && side->pitch <= INT32_MAX && side->y + copy->height <= side->height);
  return KCI_CUDA_SUCCESS;
}

static void *row_of(const kci_cu_copy_3d_side *side, size_t z, size_t y) {
  return (char *)side->address + ((side->z + z) * side->height + side->y + y) * side->pitch + side->x;
}

kci_cu_result cuMemcpy3DAsync_v2(const kci_cu_copy_3d *copy, void *stream) {
  KCI_CUDA_TRY(begin_call());
  kci_cu_copy_3d_side to = copy->destination, from = copy->source;
  KCI_CUDA_TRY(resolve(copy, &to));
  KCI_CUDA_TRY(resolve(copy, &from));
  for (size_t z = 0; z < copy->depth; ++z) {
    for (size_t y = 0; y < copy->height; ++y)
      memcpy(row_of(&to, z, y), row_of(&from, z, y), copy->width);
  }
  return KCI_CUDA_SUCCESS;
}
