/* Conversion from DLPack, whose tensor has had one layout in all its releases. */
#include "array.h"

#include <string.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_BOOL = 6 };

typedef struct dl_tensor {
  char *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t *shape;
  const int64_t *strides; /* In elements; null for row-major. */
  uint64_t byte_offset;
} dl_tensor;

static const kci_subject subject = {"kc_array_from_dltensor", "tensor"};

static kc_status convert_dtype(const dl_tensor *tensor, kc_dtype *dtype) {
  static const uint8_t codes[] = {
      [KC_BOOL] = DL_BOOL,   [KC_I8] = DL_INT,    [KC_I16] = DL_INT,   [KC_I32] = DL_INT,  [KC_I64] = DL_INT,
      [KC_U8] = DL_UINT,     [KC_U16] = DL_UINT,  [KC_U32] = DL_UINT,  [KC_U64] = DL_UINT, [KC_F16] = DL_FLOAT,
      [KC_BF16] = DL_BFLOAT, [KC_F32] = DL_FLOAT, [KC_F64] = DL_FLOAT,
  };
  for (*dtype = KC_BOOL; *dtype <= KC_F64; ++*dtype) {
    if (codes[*dtype] == tensor->code && 8 * kc_dtype_size(*dtype) == tensor->bits && tensor->lanes > 0)
      return KC_OK;
  }
  return kci_refuse(KC_ERROR_TYPE, subject, "has a type that kernelc lacks (code %d, %d bits, %d lanes)", tensor->code,
                    tensor->bits, tensor->lanes);
}

static kc_status convert_device(const dl_tensor *tensor, int32_t *device) {
  if (tensor->device_type == DL_CPU)
    *device = KC_DEVICE_CPU;
  else if (tensor->device_type == DL_CUDA && tensor->device_id >= 0 && tensor->device_id <= INT16_MAX)
    *device = KC_DEVICE_CUDA(tensor->device_id);
  else if (tensor->device_type == DL_CUDA_HOST || tensor->device_type == DL_CUDA_MANAGED)
    *device = KC_DEVICE_UNSTATED; /* Both sides reach these. */
  else
    return kci_refuse(KC_ERROR_DEVICE, subject, "is on neither the CPU nor a CUDA GPU (device type %d, number %d)",
                      tensor->device_type, tensor->device_id);
  return KC_OK;
}

kc_status kc_array_from_dltensor(kc_array *array, const void *tensor) {
  KCI_TRY(kci_require(array, __func__, "array"));
  KCI_TRY(kci_require(tensor, __func__, "tensor"));
  dl_tensor source;
  memcpy(&source, tensor, sizeof source);

  kc_dtype dtype;
  KCI_TRY(convert_dtype(&source, &dtype));
  int lane_axes = source.lanes > 1;
  if (source.rank < 0 || source.rank > KC_MAX_RANK - lane_axes)
    return kci_refuse(KC_ERROR_RANK, subject, "has rank %d, which is not from 0 to %d", source.rank,
                      KC_MAX_RANK - lane_axes);
  if (source.rank > 0)
    KCI_TRY(kci_require(source.shape, __func__, "tensor->shape"));

  int64_t shape[KC_MAX_RANK];
  for (int axis = 0; axis < source.rank + lane_axes; ++axis)
    shape[axis] = axis < source.rank ? source.shape[axis] : source.lanes;
  char *data = source.data ? source.data + source.byte_offset : NULL;
  kc_array result = kc_array_of(data, dtype, source.rank + lane_axes, shape);
  int64_t element_size = (int64_t)kc_dtype_size(dtype) * source.lanes;
  for (int axis = 0; source.strides && axis < source.rank; ++axis) {
    if (__builtin_mul_overflow(source.strides[axis], element_size, &result.strides[axis]) && shape[axis] > 1)
      return kci_refuse(KC_ERROR_SHAPE, subject, "has too large a stride on axis %d", axis);
  }
  KCI_TRY(convert_device(&source, &result.device));
  *array = result;
  return KC_OK;
}
