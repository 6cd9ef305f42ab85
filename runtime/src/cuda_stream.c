#include "cuda_stream.h"

enum { OLDEST_MAJOR_VERSION = 8 };

kci_cu_result kci_cuda_set_up(const kci_cuda_stream *cuda, kci_cu_result (*set_up)(void *), void *closure) {
  void *previous = kci_cuda_enter(cuda);
  int mode = KCI_CU_STREAM_CAPTURE_MODE_RELAXED;
  kci_driver.cuThreadExchangeStreamCaptureMode(&mode);
  kci_cu_result result = set_up(closure);
  kci_driver.cuThreadExchangeStreamCaptureMode(&mode);
  kci_cuda_leave(cuda, previous);
  return result;
}

static kc_status check_set_up(kci_cu_result result) { return kci_cuda_status(result, "set up", "a CUDA stream"); }

/* The context is never released: memory, globals and the application's own objects in it outlive our streams. */
static kc_status retain_primary_context(int ordinal, void **context) {
  int count, device, major;
  KCI_TRY(check_set_up(kci_driver.cuDeviceGetCount(&count)));
  if (ordinal >= count)
    return kci_fail(KC_ERROR_NO_DEVICE, "there is no device cuda:%d; the number of GPUs is %d", ordinal, count);
  KCI_TRY(check_set_up(kci_driver.cuDeviceGet(&device, ordinal)));
  KCI_TRY(
      check_set_up(kci_driver.cuDeviceGetAttribute(&major, KCI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)));
  if (major < OLDEST_MAJOR_VERSION)
    return kci_fail(KC_ERROR_NO_DEVICE, "cuda:%d is older than sm_%d0", ordinal, OLDEST_MAJOR_VERSION);
  return check_set_up(kci_driver.cuDevicePrimaryCtxRetain(context, device));
}

/* On a stream of its own, because ours may be in a capture, and the legacy one would wait for other work. */
static kci_cu_result zero_now(kci_cu_address address, size_t bytes) {
  void *stream;
  KCI_CUDA_TRY(kci_driver.cuStreamCreate(&stream, KCI_CU_STREAM_NON_BLOCKING));
  kci_cu_result result = kci_driver.cuMemsetD8Async(address, 0, bytes, stream);
  if (result == KCI_CUDA_SUCCESS)
    result = kci_driver.cuStreamSynchronize(stream);
  kci_driver.cuStreamDestroy(stream);
  return result;
}

static kci_cu_result acquire(void *closure) {
  kci_cuda_stream *cuda = closure;
  KCI_CUDA_TRY(kci_driver.cuCtxGetId(cuda->context, &cuda->context_id));
  KCI_CUDA_TRY(kci_driver.cuCtxGetDevice(&cuda->ordinal));
  KCI_CUDA_TRY(kci_driver.cuDeviceGetAttribute(&cuda->multiprocessor_count,
                                               KCI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, cuda->ordinal));
  /* A blocking stream keeps its order with the application's cudaMemcpy and default-stream launches. */
  if (cuda->owns_handle)
    KCI_CUDA_TRY(kci_driver.cuStreamCreate(&cuda->handle, KCI_CU_STREAM_DEFAULT));
  KCI_CUDA_TRY(kci_driver.cuMemAlloc(&cuda->fault_record, sizeof(kc_fault_record)));
  return zero_now(cuda->fault_record, sizeof(kc_fault_record));
}

static kci_cu_result release(void *closure) {
  const kci_cuda_stream *cuda = closure;
  if (cuda->owns_handle && cuda->handle) {
    kci_driver.cuStreamSynchronize(cuda->handle);
    kci_driver.cuStreamDestroy(cuda->handle);
  }
  /* A borrowed handle may be gone by now. Freeing waits for the context's work without it. */
  return cuda->fault_record ? kci_driver.cuMemFree(cuda->fault_record) : KCI_CUDA_SUCCESS;
}

void kci_cuda_close(kci_cuda_stream *cuda) { kci_cuda_set_up(cuda, release, cuda); }

static kc_status finish_opening(kci_cuda_stream *cuda) {
  kc_status status = check_set_up(kci_cuda_set_up(cuda, acquire, cuda));
  if (status != KC_OK)
    kci_cuda_close(cuda);
  return status;
}

kc_status kci_cuda_open(kci_cuda_stream *cuda, int ordinal) {
  KCI_TRY(kci_load_driver());
  *cuda = (kci_cuda_stream){.owns_handle = true, .ordinal = ordinal};
  KCI_TRY(retain_primary_context(ordinal, &cuda->context));
  return finish_opening(cuda);
}

static kc_status find_context(void *handle, int ordinal, void **context) {
  /* Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD belong to whichever context is current. */
  bool is_default = (uintptr_t)handle <= 2;
  if (!is_default)
    return check_set_up(kci_driver.cuStreamGetCtx(handle, context));
  if (ordinal != KCI_ANY_ORDINAL)
    return retain_primary_context(ordinal, context);
  KCI_TRY(check_set_up(kci_driver.cuCtxGetCurrent(context)));
  return *context ? KC_OK : retain_primary_context(0, context);
}

kc_status kci_cuda_borrow(kci_cuda_stream *cuda, void *handle, int ordinal) {
  KCI_TRY(kci_load_driver());
  *cuda = (kci_cuda_stream){.handle = handle};
  KCI_TRY(find_context(handle, ordinal, &cuda->context));
  KCI_TRY(finish_opening(cuda));
  if (ordinal == KCI_ANY_ORDINAL || ordinal == cuda->ordinal)
    return KC_OK;
  kci_cuda_close(cuda);
  return kci_fail(KC_ERROR_DEVICE, "the CUDA stream is on cuda:%d, not cuda:%d", cuda->ordinal, ordinal);
}

static kci_cu_result read_and_clear(const kci_cuda_stream *cuda, kc_fault_record *fault) {
  /* Wait first: a copy to pageable memory would wait too, but may hold up other threads' calls meanwhile. */
  KCI_CUDA_TRY(kci_driver.cuStreamSynchronize(cuda->handle));
  KCI_CUDA_TRY(kci_driver.cuMemcpyAsync((uintptr_t)fault, cuda->fault_record, sizeof *fault, cuda->handle));
  KCI_CUDA_TRY(kci_driver.cuStreamSynchronize(cuda->handle));
  if (!fault->claimed)
    return KCI_CUDA_SUCCESS;
  KCI_CUDA_TRY(kci_driver.cuMemsetD8Async(cuda->fault_record, 0, sizeof *fault, cuda->handle));
  return kci_driver.cuStreamSynchronize(cuda->handle);
}

kc_status kci_cuda_take_fault(const kci_cuda_stream *cuda, kc_fault_record *fault) {
  void *previous = kci_cuda_enter(cuda);
  kci_cu_result result = read_and_clear(cuda, fault);
  kci_cuda_leave(cuda, previous);
  return kci_cuda_status(result, "finish", "the work on the GPU");
}

kc_status kci_cuda_check_address(const kci_cuda_stream *cuda, kci_subject subject, const void *address) {
  unsigned memory_type = 0, is_managed = 0;
  int ordinal = 0;
  int attributes[] = {KCI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, KCI_CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      KCI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *values[] = {&memory_type, &is_managed, &ordinal};
  void *previous = kci_cuda_enter(cuda);
  kci_cu_result result = kci_driver.cuPointerGetAttributes(3, attributes, values, (uintptr_t)address);
  kci_cuda_leave(cuda, previous);
  KCI_TRY(kci_cuda_status(result, "locate", subject.name));

  /* Memory that CUDA does not know has no type. Pinned host memory has one, and every GPU reaches it. */
  if (memory_type == 0)
    return kci_refuse(KC_ERROR_DEVICE, subject, "is not in GPU memory (address %p), but the stream is on cuda:%d",
                      address, cuda->ordinal);
  if (memory_type == KCI_CU_MEMORYTYPE_DEVICE && !is_managed && ordinal != cuda->ordinal)
    return kci_refuse(KC_ERROR_DEVICE, subject, "is on cuda:%d, but the stream is on cuda:%d", ordinal, cuda->ordinal);
  return KC_OK;
}
