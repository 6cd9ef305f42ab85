/* The part of the CUDA driver API that the runtime uses, loaded on first use. Handles are all `void *` here. */
#pragma once

#include "error.h"

typedef int kci_cu_result;
typedef uintptr_t kci_cu_address;

enum {
  KCI_CUDA_SUCCESS = 0,
  KCI_CUDA_ERROR_INVALID_VALUE = 1,
  KCI_CUDA_ERROR_OUT_OF_MEMORY = 2,
  KCI_CUDA_ERROR_NO_DEVICE = 100,
  KCI_CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
  KCI_CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,

  KCI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  KCI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,

  KCI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
  KCI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  KCI_CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  KCI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,

  KCI_CU_MEMORYTYPE_DEVICE = 2,
  KCI_CU_MEMORYTYPE_UNIFIED = 4,

  KCI_CU_STREAM_DEFAULT = 0,
  KCI_CU_STREAM_NON_BLOCKING = 1,
  KCI_CU_STREAM_CAPTURE_MODE_RELAXED = 2,
};

/* One side of a CUDA_MEMCPY2D. */
typedef struct kci_cu_copy_side {
  size_t x;
  size_t y;
  int memory_type;
  const void *host;
  kci_cu_address address;
  void *array;
  size_t pitch;
} kci_cu_copy_side;

typedef struct kci_cu_copy_2d {
  kci_cu_copy_side source;
  kci_cu_copy_side destination;
  size_t width;
  size_t height;
} kci_cu_copy_2d;

/* X(name, the suffix of its symbol, parameters) */
// clang-format off
#define KCI_CUDA_FUNCTIONS(X) \
  X(cuInit, , (unsigned flags)) \
  X(cuGetErrorString, , (kci_cu_result result, const char **text)) \
  X(cuDeviceGetCount, , (int *count)) \
  X(cuDeviceGet, , (int *device, int ordinal)) \
  X(cuDeviceGetAttribute, , (int *value, int attribute, int device)) \
  X(cuDevicePrimaryCtxRetain, , (void **context, int device)) \
  X(cuCtxGetCurrent, , (void **context)) \
  X(cuCtxSetCurrent, , (void *context)) \
  X(cuCtxGetDevice, , (int *device)) \
  X(cuCtxGetId, , (void *context, unsigned long long *id)) \
  X(cuThreadExchangeStreamCaptureMode, , (int *mode)) \
  X(cuStreamCreate, , (void **stream, unsigned flags)) \
  X(cuStreamDestroy, _v2, (void *stream)) \
  X(cuStreamGetCtx, , (void *stream, void **context)) \
  X(cuStreamSynchronize, , (void *stream)) \
  X(cuMemAlloc, _v2, (kci_cu_address *address, size_t bytes)) \
  X(cuMemFree, _v2, (kci_cu_address address)) \
  X(cuMemcpyAsync, , (kci_cu_address destination, kci_cu_address source, size_t bytes, void *stream)) \
  X(cuMemcpy2DAsync, _v2, (const kci_cu_copy_2d *copy, void *stream)) \
  X(cuMemsetD8Async, , (kci_cu_address address, unsigned char value, size_t bytes, void *stream)) \
  X(cuMemsetD2D8Async, , (kci_cu_address address, size_t pitch, unsigned char value, size_t width, size_t height, \
                          void *stream)) \
  X(cuPointerGetAttributes, , (unsigned count, int *attributes, void **values, kci_cu_address address)) \
  X(cuLibraryLoadData, , (void **library, const void *code, int *jit_options, void **jit_values, unsigned jit_count, \
                          int *options, void **values, unsigned count)) \
  X(cuLibraryUnload, , (void *library)) \
  X(cuLibraryGetKernel, , (void **kernel, void *library, const char *name)) \
  X(cuLibraryGetGlobal, , (kci_cu_address *address, size_t *bytes, void *library, const char *name)) \
  X(cuFuncSetAttribute, , (void *function, int attribute, int value)) \
  X(cuKernelGetFunction, , (void **function, void *kernel)) \
  X(cuLaunchKernel, , (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
                       unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters, \
                       void **extra))
// clang-format on

typedef struct kci_cuda_driver {
#define KCI_DECLARE(name, suffix, parameters) kci_cu_result(*name) parameters;
  KCI_CUDA_FUNCTIONS(KCI_DECLARE)
#undef KCI_DECLARE
} kci_cuda_driver;

/* Usable once kci_load_driver has succeeded. */
extern kci_cuda_driver kci_driver;

kc_status kci_load_driver(void);

/* Fails with the message "cannot ACTION SUBJECT: the driver's words". */
__attribute__((cold)) kc_status kci_fail_with_cuda(kci_cu_result result, const char *action, const char *subject);

static inline kc_status kci_cuda_status(kci_cu_result result, const char *action, const char *subject) {
  return result == KCI_CUDA_SUCCESS ? KC_OK : kci_fail_with_cuda(result, action, subject);
}

/* For a function that returns a kci_cu_result. */
#define KCI_CUDA_TRY(call)                                                                                             \
  do {                                                                                                                 \
    kci_cu_result result_ = (call);                                                                                    \
    if (result_ != KCI_CUDA_SUCCESS)                                                                                   \
      return result_;                                                                                                  \
  } while (0)
