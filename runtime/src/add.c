#include "add.h"

typedef struct kci_sum_axis axis;

static void add_outer_axis(kci_sum *sum, axis outer) {
  axis *inner = &sum->axes[sum->axis_count - 1];
  if (outer.extent == 1)
    return;
  if (inner->extent == 1)
    *inner = outer;
  else if (outer.to_stride == inner->extent * inner->to_stride &&
           outer.from_stride == inner->extent * inner->from_stride)
    inner->extent *= outer.extent;
  else
    sum->axes[sum->axis_count++] = outer;
}

kci_sum kci_plan_sum(const kc_array *to, const kc_array *from, kc_field_info field) {
  int64_t size = (int64_t)kc_dtype_size(field.dtype);
  kci_sum sum = {.to = (char *)to->data + field.offset,
                 .from = (const char *)from->data + field.offset,
                 .dtype = field.dtype,
                 .axis_count = 1,
                 .axes = {{field.count, size, size}}};
  for (int i = to->rank - 1; i >= 0; --i)
    add_outer_axis(&sum, (axis){to->shape[i], to->strides[i], from->strides[i]});
  return sum;
}

bool kci_is_aligned(const kci_sum *sum) {
  uint64_t bits = (uintptr_t)sum->to | (uintptr_t)sum->from;
  for (int i = 0; i < sum->axis_count; ++i)
    bits |= (uint64_t)(sum->axes[i].to_stride | sum->axes[i].from_stride);
  return bits % kc_dtype_size(sum->dtype) == 0;
}

/* Subtracting the negation, unlike adding, leaves -0.0 as it is where the other side is 0.0. The first loop has a
 * constant length so that it becomes SIMD code. */
#define DEFINE_ADD_ROW(type)                                                                                           \
  static void add_##type##_row(char *restrict to, const char *restrict from, axis row) {                               \
    enum { BLOCK = 16 };                                                                                               \
    int64_t done = 0;                                                                                                  \
    bool packed = row.to_stride == sizeof(type) && row.from_stride == sizeof(type);                                    \
    for (; packed && done + BLOCK <= row.extent; done += BLOCK) {                                                      \
      for (int i = 0; i < BLOCK; ++i)                                                                                  \
        ((type *)to)[done + i] -= 0 - ((const type *)from)[done + i];                                                  \
    }                                                                                                                  \
    for (; done < row.extent; ++done)                                                                                  \
      *(type *)(to + done * row.to_stride) -= 0 - *(const type *)(from + done * row.from_stride);                      \
  }
DEFINE_ADD_ROW(uint8_t)
DEFINE_ADD_ROW(uint16_t)
DEFINE_ADD_ROW(uint32_t)
DEFINE_ADD_ROW(uint64_t)
DEFINE_ADD_ROW(float)
DEFINE_ADD_ROW(double)

static void (*const add_row[])(char *, const char *, axis) = {
    [KC_BOOL] = add_uint8_t_row, [KC_I8] = add_uint8_t_row,   [KC_U8] = add_uint8_t_row,   [KC_I16] = add_uint16_t_row,
    [KC_U16] = add_uint16_t_row, [KC_I32] = add_uint32_t_row, [KC_U32] = add_uint32_t_row, [KC_I64] = add_uint64_t_row,
    [KC_U64] = add_uint64_t_row, [KC_F32] = add_float_row,    [KC_F64] = add_double_row,
};

static void add_axis(const kci_sum *sum, int level, char *to, const char *from) {
  axis rows = sum->axes[level];
  if (level == 0) {
    add_row[sum->dtype](to, from, rows);
    return;
  }
  for (int64_t i = 0; i < rows.extent; ++i)
    add_axis(sum, level - 1, to + i * rows.to_stride, from + i * rows.from_stride);
}

void kci_add_on_host(const kci_sum *sum) {
  unsigned mode = kci_enter_float_mode();
  add_axis(sum, sum->axis_count - 1, sum->to, sum->from);
  kci_leave_float_mode(mode);
}
