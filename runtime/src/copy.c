/* kc_copy and kc_zero. Both reduce an array to as few and as long runs of bytes as its strides allow. */
#include "copy.h"

#include "tape.h"
#include "texture.h"

#include <string.h>

typedef struct axis {
  int64_t extent;
  int64_t to_stride;
  int64_t from_stride;
} axis;

typedef struct transfer {
  char *to;
  const char *from; /* Null to write zeros. */
  int64_t run_bytes;
  int axis_count;         /* At least 1. */
  axis axes[KC_MAX_RANK]; /* Innermost first. */
} transfer;

/* Planning */

static void insert_axis(transfer *transfer, axis next) {
  if (next.to_stride < 0) {
    transfer->to += (next.extent - 1) * next.to_stride;
    if (transfer->from)
      transfer->from += (next.extent - 1) * next.from_stride;
    next = (axis){next.extent, -next.to_stride, -next.from_stride};
  }
  int place = transfer->axis_count++;
  for (; place > 0 && transfer->axes[place - 1].to_stride > next.to_stride; --place)
    transfer->axes[place] = transfer->axes[place - 1];
  transfer->axes[place] = next;
}

static bool continues(axis outer, axis inner) {
  return outer.to_stride == inner.extent * inner.to_stride && outer.from_stride == inner.extent * inner.from_stride;
}

static void merge_axes(transfer *transfer) {
  int count = 0;
  for (int i = 0; i < transfer->axis_count; ++i) {
    axis next = transfer->axes[i];
    if (count == 0 && continues(next, (axis){transfer->run_bytes, 1, 1}))
      transfer->run_bytes *= next.extent;
    else if (count > 0 && continues(next, transfer->axes[count - 1]))
      transfer->axes[count - 1].extent *= next.extent;
    else
      transfer->axes[count++] = next;
  }
  if (count == 0)
    transfer->axes[count++] = (axis){1, 0, 0};
  transfer->axis_count = count;
}

static transfer plan_transfer(const kc_array *to, const kc_array *from) {
  transfer transfer = {.to = to->data, .from = from ? from->data : NULL, .run_bytes = (int64_t)kci_element_size(to)};
  for (int i = 0; i < to->rank; ++i) {
    /* Along a stride of zero, one element is as good a winner as any. */
    if (to->shape[i] > 1 && to->strides[i] != 0)
      insert_axis(&transfer, (axis){to->shape[i], to->strides[i], (from ? from : to)->strides[i]});
  }
  merge_axes(&transfer);
  return transfer;
}

/* Moving bytes */

static kci_cu_result move_run(const kc_stream *stream, char *to, const char *from, size_t bytes) {
  if (!kci_is_cpu(stream))
    return from ? kci_driver.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream->cuda.handle)
                : kci_driver.cuMemsetD8Async((uintptr_t)to, 0, bytes, stream->cuda.handle);
  if (from)
    memcpy(to, from, bytes);
  else
    memset(to, 0, bytes);
  return KCI_CUDA_SUCCESS;
}

static bool is_pitch(int64_t stride, int64_t run_bytes) { return stride >= run_bytes && stride <= INT32_MAX; }

static bool is_pitched(axis rows, int64_t run_bytes) {
  return is_pitch(rows.to_stride, run_bytes) && is_pitch(rows.from_stride, run_bytes);
}

static kci_cu_copy_side pitched(const char *address, int64_t stride) {
  return (kci_cu_copy_side){.memory_type = KCI_CU_MEMORYTYPE_UNIFIED, .address = (uintptr_t)address, .pitch = stride};
}

static kci_cu_result move_pitched(const kc_stream *stream, char *to, const char *from, size_t bytes, axis rows) {
  if (!from)
    return kci_driver.cuMemsetD2D8Async((uintptr_t)to, rows.to_stride, 0, bytes, rows.extent, stream->cuda.handle);
  kci_cu_copy_2d copy = {pitched(from, rows.from_stride), pitched(to, rows.to_stride), bytes, rows.extent};
  return kci_driver.cuMemcpy2DAsync(&copy, stream->cuda.handle);
}

static kci_cu_result move_axis(const kc_stream *stream, const transfer *transfer, int level, char *to,
                               const char *from) {
  axis rows = transfer->axes[level];
  int64_t bytes = transfer->run_bytes;
  if (level == 0 && !kci_is_cpu(stream) && is_pitched(rows, bytes)) {
    /* The driver may refuse a pitch that it did not choose; such rows go one by one. */
    kci_cu_result result = move_pitched(stream, to, from, bytes, rows);
    if (result != KCI_CUDA_ERROR_INVALID_VALUE)
      return result;
  }
  for (int64_t i = 0; i < rows.extent; ++i) {
    char *row_to = to + i * rows.to_stride;
    const char *row_from = from ? from + i * rows.from_stride : NULL;
    KCI_CUDA_TRY(level == 0 ? move_run(stream, row_to, row_from, bytes)
                            : move_axis(stream, transfer, level - 1, row_to, row_from));
  }
  return KCI_CUDA_SUCCESS;
}

/* Each index of the other axes costs a call of the driver. */
static void put_longest_pitched_axis_first(transfer *transfer) {
  int64_t longest = 0;
  for (int i = 0; i < transfer->axis_count; ++i) {
    axis next = transfer->axes[i];
    if (next.extent > longest && is_pitched(next, transfer->run_bytes)) {
      longest = next.extent;
      transfer->axes[i] = transfer->axes[0];
      transfer->axes[0] = next;
    }
  }
}

static bool involves_cuda_array(const kc_stream *stream, const kc_array *to, const kc_array *from) {
  return !kci_is_cpu(stream) && (kci_is_texels(to) || (from && kci_is_texels(from)));
}

static kc_status move(const kc_stream *stream, const kc_array *to, const kc_array *from) {
  if (involves_cuda_array(stream, to, from))
    return from ? kci_cuda_copy_texels(&stream->cuda, to, from)
                : kci_cuda_zero_texture(&stream->cuda, &kci_texture_of(to)->cuda);
  transfer transfer = plan_transfer(to, from);
  if (!kci_is_cpu(stream))
    put_longest_pitched_axis_first(&transfer);
  void *previous = kci_is_cpu(stream) ? NULL : kci_cuda_enter(&stream->cuda);
  kci_cu_result result = move_axis(stream, &transfer, transfer.axis_count - 1, transfer.to, transfer.from);
  if (!kci_is_cpu(stream))
    kci_cuda_leave(&stream->cuda, previous);
  return kci_cuda_status(result, from ? "copy on" : "zero memory on", stream->device_name);
}

static kc_status move_through_temporary(kc_stream *stream, const kc_array *to, const kc_array *from) {
  kc_array temporary;
  KCI_TRY(kc_alloc_like(stream, &temporary, *from));
  kc_status status = move(stream, &temporary, from);
  if (status == KC_OK)
    status = move(stream, to, &temporary);
  kc_status freed = kc_free(stream, temporary);
  return status == KC_OK ? freed : status;
}

/* A GPU copies arrays that are anywhere. */
static kc_status check_side(kc_stream *stream, kci_subject subject, const kc_array *array) {
  return kci_is_cpu(stream) || kci_is_texels(array) ? kci_check_array_or_texels(stream, subject, array) : KC_OK;
}

kc_status kci_copy(kc_stream *stream, kci_subject to, const kc_array *destination, kci_subject from,
                   const kc_array *source) {
  kci_range written, read;
  KCI_TRY(kci_require(stream, to.function, "stream"));
  KCI_TRY(kci_check_array(to, destination, &written));
  KCI_TRY(kci_check_array(from, source, &read));
  KCI_TRY(kci_check_alike(to, destination, from.name, source));
  if (kci_is_empty(written))
    return KC_OK;
  KCI_TRY(check_side(stream, to, destination));
  KCI_TRY(check_side(stream, from, source));
  if (stream->tape)
    return kci_record_copy(stream->tape, to, destination, from, source);
  bool is_direct = !kci_intersect(written, read) &&
                   (!involves_cuda_array(stream, destination, source) || kci_cuda_can_copy_texels(destination, source));
  return is_direct ? move(stream, destination, source) : move_through_temporary(stream, destination, source);
}

kc_status kc_copy(kc_stream *stream, kc_array destination, kc_array source) {
  return kci_copy(stream, (kci_subject){__func__, "destination"}, &destination, (kci_subject){__func__, "source"},
                  &source);
}

kc_status kc_zero(kc_stream *stream, kc_array array) {
  kci_subject subject = {__func__, "array"};
  kci_range range;
  KCI_TRY(kci_require(stream, __func__, "stream"));
  KCI_TRY(kci_check_array(subject, &array, &range));
  if (kci_is_empty(range))
    return KC_OK;
  KCI_TRY(kci_check_array_or_texels(stream, subject, &array));
  return stream->tape ? kci_record_zero(stream->tape, &array) : move(stream, &array, NULL);
}
