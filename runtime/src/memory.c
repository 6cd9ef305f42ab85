/* kc_alloc and kc_free. */
#include "stream.h"

#include <stdlib.h>

enum { HOST_ALIGNMENT = 64 };

static kc_status allocate_bytes(kc_stream *stream, size_t bytes, void **data) {
  kci_cu_result result;
  if (kci_is_cpu(stream)) {
    result = posix_memalign(data, HOST_ALIGNMENT, bytes) == 0 ? KCI_CUDA_SUCCESS : KCI_CUDA_ERROR_OUT_OF_MEMORY;
  } else {
    kci_cu_address address = 0;
    void *previous = kci_cuda_enter(&stream->cuda);
    result = kci_driver.cuMemAlloc(&address, bytes);
    kci_cuda_leave(&stream->cuda, previous);
    *data = (void *)address;
  }
  if (result == KCI_CUDA_ERROR_OUT_OF_MEMORY)
    return kci_fail(KC_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes on %s", bytes, stream->device_name);
  return kci_cuda_status(result, "allocate on", stream->device_name);
}

static kc_status allocate(kci_subject subject, kc_stream *stream, kc_array *array, const kc_array *like) {
  KCI_TRY(kci_require(array, subject.function, "array"));
  *array = (kc_array){0};
  KCI_TRY(kci_require(stream, subject.function, "stream"));
  KCI_TRY(kci_check_description(subject, like));

  /* Measured at a stand-in address, since an array with elements cannot be null. */
  kc_array result = kci_packed_like((const void *)1, like);
  kci_range range;
  KCI_TRY(kci_measure(subject, &result, result.rank, kci_element_size(&result), &range));
  result.data = NULL;
  result.device = stream->device;
  if (!kci_is_empty(range))
    KCI_TRY(allocate_bytes(stream, range.end - range.begin, &result.data));
  *array = result;
  return KC_OK;
}

kc_status kc_alloc(kc_stream *stream, kc_array *array, kc_dtype dtype, int rank, const int64_t *shape) {
  kc_array like = kc_array_of(NULL, dtype, rank, shape);
  return allocate((kci_subject){__func__, "array"}, stream, array, &like);
}

kc_status kc_alloc_like(kc_stream *stream, kc_array *array, kc_array like) {
  return allocate((kci_subject){__func__, "like"}, stream, array, &like);
}

kc_status kc_free(kc_stream *stream, kc_array array) {
  KCI_TRY(kci_require(stream, __func__, "stream"));
  if (!array.data)
    return KC_OK;
  KCI_TRY(kci_check_device(stream, (kci_subject){__func__, "array"}, &array));
  if (kci_is_cpu(stream)) {
    free(array.data);
    return KC_OK;
  }
  void *previous = kci_cuda_enter(&stream->cuda);
  kci_cu_result result = kci_driver.cuStreamSynchronize(stream->cuda.handle);
  if (result == KCI_CUDA_SUCCESS)
    result = kci_driver.cuMemFree((uintptr_t)array.data);
  kci_cuda_leave(&stream->cuda, previous);
  return kci_cuda_status(result, "free memory on", stream->device_name);
}
