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

kc_status kci_measure(kci_subject subject, const kc_array *array, int rank, size_t element_size, kci_range *range) {
  bool empty = false;
  int64_t begin = (int64_t)(uintptr_t)array->data;
  int64_t end;
  bool overflows = __builtin_add_overflow(begin, (int64_t)element_size, &end);
  for (int axis = 0; axis < rank; ++axis) {
    int64_t extent = array->shape[axis];
    if (extent < 0)
      return kci_refuse(KC_ERROR_SHAPE, subject, "has a negative extent, %" PRId64 ", on axis %d", extent, axis);
    empty |= extent == 0;
    int64_t reach;
    overflows |= __builtin_mul_overflow(extent - 1, array->strides[axis], &reach);
    if (reach < 0)
      overflows |= __builtin_add_overflow(begin, reach, &begin);
    else
      overflows |= __builtin_add_overflow(end, reach, &end);
  }
  *range = (kci_range){0, 0};
  if (empty)
    return KC_OK;
  if (!array->data)
    return kci_refuse(KC_ERROR_NULL_POINTER, subject, "has elements, but its data is null");
  if (overflows || begin < 0)
    return kci_refuse(KC_ERROR_SHAPE, subject, "has extents and strides that reach outside the address space");
  *range = (kci_range){(uintptr_t)begin, (uintptr_t)end};
  return KC_OK;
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
