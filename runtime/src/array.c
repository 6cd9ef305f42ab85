#include "array.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
  char name[7];
  uint8_t size;
} dtypes[] = {
    [KC_BOOL] = {"bool", 1}, [KC_I8] = {"i8", 1},         [KC_I16] = {"i16", 2},   [KC_I32] = {"i32", 4},
    [KC_I64] = {"i64", 8},   [KC_U8] = {"u8", 1},         [KC_U16] = {"u16", 2},   [KC_U32] = {"u32", 4},
    [KC_U64] = {"u64", 8},   [KC_F16] = {"f16", 2},       [KC_BF16] = {"bf16", 2}, [KC_F32] = {"f32", 4},
    [KC_F64] = {"f64", 8},   [KC_STRUCT] = {"struct", 0},
};

static bool is_dtype(kc_dtype dtype) { return dtype >= KC_BOOL && dtype <= KC_STRUCT; }

size_t kc_dtype_size(kc_dtype dtype) { return is_dtype(dtype) ? dtypes[dtype].size : 0; }

const char *kci_dtype_name(kc_dtype dtype) { return is_dtype(dtype) ? dtypes[dtype].name : "unknown"; }

static void lay_out_row_major(kc_array *array, const int64_t *shape) {
  if (array->rank > KC_MAX_RANK)
    return;
  /* A stride may wrap, but only after an axis whose span kci_measure refuses. */
  uint64_t stride = kci_element_size(array);
  for (int axis = array->rank; axis > 0;) {
    --axis;
    array->shape[axis] = shape ? shape[axis] : -1;
    array->strides[axis] = (int64_t)stride;
    if (array->shape[axis] > 1)
      stride *= (uint64_t)array->shape[axis];
  }
}

kc_array kc_array_of(const void *data, kc_dtype dtype, int rank, const int64_t *shape) {
  kc_array array = {.data = (void *)data, .dtype = dtype, .rank = rank};
  lay_out_row_major(&array, shape);
  return array;
}

kc_array kc_array_of_structs(const void *data, size_t struct_size, int rank, const int64_t *shape) {
  kc_array array = {.data = (void *)data, .dtype = KC_STRUCT, .rank = rank};
  array.struct_size = struct_size <= UINT32_MAX ? (uint32_t)struct_size : 0;
  lay_out_row_major(&array, shape);
  return array;
}

kc_status kci_check_description(kci_subject subject, const kc_array *array) {
  if (!is_dtype(array->dtype))
    return kci_refuse(KC_ERROR_TYPE, subject, "has an unknown element type (%d)", (int)array->dtype);
  if (kci_element_size(array) == 0)
    return kci_refuse(KC_ERROR_TYPE, subject, "holds structs of no stated size; use kc_array_of_structs");
  if (array->rank < 0 || array->rank > KC_MAX_RANK)
    return kci_refuse(KC_ERROR_RANK, subject, "has rank %d, which is not from 0 to %d", array->rank, KC_MAX_RANK);
  return KC_OK;
}

kci_range kci_range_of(const kc_array *array) {
  kci_range range = {0, 0};
  kci_measure((kci_subject){"", ""}, array, array->rank, kci_element_size(array), &range);
  return range;
}

kc_status kci_check_array(kci_subject subject, const kc_array *array, kci_range *range) {
  KCI_TRY(kci_check_description(subject, array));
  return kci_measure(subject, array, array->rank, kci_element_size(array), range);
}

kc_status kci_check_alike(kci_subject subject, const kc_array *array, const char *model_name, const kc_array *model) {
  if (array->dtype != model->dtype)
    return kci_refuse(KC_ERROR_TYPE, subject, "has %s elements, but '%s' has %s", kci_dtype_name(array->dtype),
                      model_name, kci_dtype_name(model->dtype));
  if (kci_element_size(array) != kci_element_size(model))
    return kci_refuse(KC_ERROR_TYPE, subject, "has structs of %u bytes, but those of '%s' have %u", array->struct_size,
                      model_name, model->struct_size);
  if (array->rank != model->rank)
    return kci_refuse(KC_ERROR_RANK, subject, "has rank %d, but '%s' has rank %d", array->rank, model_name,
                      model->rank);
  for (int i = 0; i < array->rank; ++i) {
    if (array->shape[i] != model->shape[i])
      return kci_refuse(KC_ERROR_SHAPE, subject, "has extent %" PRId64 " on axis %d, but '%s' has %" PRId64,
                        array->shape[i], i, model_name, model->shape[i]);
  }
  return KC_OK;
}

kc_array kci_packed_like(const void *data, const kc_array *like) {
  return like->dtype == KC_STRUCT ? kc_array_of_structs(data, like->struct_size, like->rank, like->shape)
                                  : kc_array_of(data, like->dtype, like->rank, like->shape);
}

size_t kci_packed_bytes(const kc_array *like) {
  size_t bytes = kci_element_size(like);
  for (int axis = 0; axis < like->rank; ++axis) {
    if (__builtin_mul_overflow(bytes, like->shape[axis], &bytes))
      bytes = SIZE_MAX;
  }
  return bytes;
}

kc_array kci_bytes_of(kc_buffer buffer) {
  return kc_array_of(buffer.data, KC_U8, 1, &(int64_t){(int64_t)buffer.bytes});
}

bool kci_may_overlap_itself(const kc_array *array, int rank, size_t element_size) {
  /* Elements are apart if each axis steps over all that the axes with smaller steps span. */
  for (int axis = 0; axis < rank; ++axis) {
    if (array->shape[axis] == 1)
      continue;
    int64_t step = llabs(array->strides[axis]);
    int64_t inner_span = (int64_t)element_size;
    for (int other = 0; other < rank; ++other) {
      if (other != axis && array->shape[other] > 1 && llabs(array->strides[other]) <= step)
        inner_span += (array->shape[other] - 1) * llabs(array->strides[other]);
    }
    if (step < inner_span)
      return true;
  }
  return false;
}
