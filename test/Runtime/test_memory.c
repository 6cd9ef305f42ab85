/* kc_alloc, kc_free, kc_copy and kc_zero, on the device that the argument names. */
#include "check.h"

enum { BUFFER_ELEMENTS = 4096 };

static kc_stream *stream;

static kc_array whole(const void *data) { return kc_array_of(data, KC_I16, 1, SHAPE(BUFFER_ELEMENTS)); }

static void test_allocation(void) {
  kc_array array;
  CHECK_OK(kc_alloc(stream, &array, KC_F64, 2, SHAPE(3, 5)));
  CHECK(array.data && (uintptr_t)array.data % 64 == 0 && array.strides[0] == 40);
  CHECK(array.device == kc_stream_device(stream));
  CHECK_OK(kc_free(stream, array));

  CHECK_OK(kc_alloc_like(stream, &array, kc_array_of_structs(NULL, 24, 2, SHAPE(0, 2))));
  CHECK(!array.data && array.dtype == KC_STRUCT && array.struct_size == 24);
  CHECK_OK(kc_zero(stream, array));
  CHECK_OK(kc_free(stream, array));

  CHECK_FAILS(kc_alloc(stream, &array, KC_U8, 1, SHAPE(1LL << 50)), KC_ERROR_OUT_OF_MEMORY, "1125899906842624 bytes");
  CHECK_FAILS(kc_alloc(stream, &array, KC_F32, 3, SHAPE(2, 1LL << 62, 4)), KC_ERROR_SHAPE, "address space");
  CHECK_FAILS(kc_alloc(stream, &array, KC_F32, 1, SHAPE(-1)), KC_ERROR_SHAPE, "negative");
  CHECK_FAILS(kc_alloc(stream, &array, KC_F32, 9, NULL), KC_ERROR_RANK, "rank 9");
  CHECK_FAILS(kc_alloc(stream, &array, KC_STRUCT, 0, NULL), KC_ERROR_TYPE, "no stated size");
  CHECK(!array.data);
}

static void test_wrong_copies(void) {
  float data[6];
  kc_array array = kc_array_of(data, KC_F32, 1, SHAPE(6));
  CHECK_FAILS(kc_copy(stream, array, kc_array_of(data, KC_I32, 1, SHAPE(6))), KC_ERROR_TYPE, "'source' has i32");
  CHECK_FAILS(kc_copy(stream, array, kc_array_of(data, KC_F32, 2, SHAPE(6, 1))), KC_ERROR_RANK, "'source' has rank 2");
  CHECK_FAILS(kc_copy(stream, array, kc_array_of(data, KC_F32, 1, SHAPE(5))), KC_ERROR_SHAPE, "'source' has 5");
  CHECK_FAILS(kc_copy(stream, array, kc_array_of(NULL, KC_F32, 1, SHAPE(6))), KC_ERROR_NULL_POINTER, "'source'");
  array.device = KC_DEVICE_CUDA(7);
  CHECK_FAILS(kc_zero(stream, array), KC_ERROR_DEVICE, "cuda:7");
  CHECK_FAILS(kc_free(stream, array), KC_ERROR_DEVICE, "cuda:7");
}

/* A transposed, sliced or reversed view that starts in the middle of a buffer. */
static kc_array random_view(void *buffer, int rank, const int64_t *shape) {
  kc_array view = kc_array_of((int16_t *)buffer + BUFFER_ELEMENTS / 2, KC_I16, rank, shape);
  int64_t stride = 2, first = random_between(0, 2);
  for (int i = rank - 1; i >= 0; --i) {
    int64_t axis = (first + i) % rank;
    stride *= random_between(0, 2) ? 1 : 2;
    view.strides[axis] = random_between(0, 4) ? stride : -stride;
    stride *= shape[axis];
  }
  return view;
}

static int64_t index_in_buffer(const kc_array *view, int64_t element) {
  int64_t bytes = 0;
  for (int axis = 0; axis < view->rank; element /= view->shape[axis++])
    bytes += element % view->shape[axis] * view->strides[axis];
  return BUFFER_ELEMENTS / 2 + bytes / 2;
}

/* The buffers are two on the host and two on the device. Views of one buffer overlap. */
static void check_random_transfer(const kc_array buffers[4]) {
  static int16_t before[4][BUFFER_ELEMENTS], expected[BUFFER_ELEMENTS], after[BUFFER_ELEMENTS];
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < BUFFER_ELEMENTS; ++k)
      before[i][k] = (int16_t)(1 + i * BUFFER_ELEMENTS + k);
    CHECK_OK(kc_copy(stream, buffers[i], whole(before[i])));
  }
  CHECK_OK(kc_sync(stream));

  bool zero = random_between(0, 3) == 0;
  int64_t to = random_between(zero ? 2 : 0, 3), from = random_between(0, 3), count = 1, shape[3];
  int rank = (int)random_between(0, 3);
  for (int axis = 0; axis < rank; ++axis)
    count *= shape[axis] = random_between(1, 5);
  kc_array destination = random_view(buffers[to].data, rank, shape);
  kc_array source = random_view(buffers[from].data, rank, shape);
  if (random_between(0, 5) == 0)
    source.strides[0] = 0;

  memcpy(expected, before[to], sizeof expected);
  for (int64_t i = 0; i < count; ++i)
    expected[index_in_buffer(&destination, i)] = (int16_t)(zero ? 0 : before[from][index_in_buffer(&source, i)]);
  CHECK_OK(zero ? kc_zero(stream, destination) : kc_copy(stream, destination, source));
  CHECK_OK(kc_sync(stream));
  CHECK_OK(kc_copy(stream, whole(after), buffers[to]));
  CHECK_OK(kc_sync(stream));
  CHECK(memcmp(after, expected, sizeof after) == 0);
}

static void test_random_transfers(void) {
  static int16_t host[2][BUFFER_ELEMENTS];
  kc_array buffers[4] = {whole(host[0]), whole(host[1])};
  for (int i = 2; i < 4; ++i)
    CHECK_OK(kc_alloc_like(stream, &buffers[i], buffers[0]));
  for (int trial = 0; trial < 1000; ++trial)
    check_random_transfer(buffers);
  for (int i = 2; i < 4; ++i)
    CHECK_OK(kc_free(stream, buffers[i]));
}

static void test_host_memory_on_a_gpu(void) {
  int16_t host[BUFFER_ELEMENTS];
  CHECK_FAILS(kc_zero(stream, whole(host)), KC_ERROR_DEVICE, "is not in GPU memory");
}

int main(int argc, char **argv) {
  kc_status status = kc_stream_create(&stream, argc > 1 ? argv[1] : "cpu");
  if (status == KC_ERROR_NO_DRIVER || status == KC_ERROR_NO_DEVICE) {
    puts(kc_last_error());
    return EXIT_SKIPPED;
  }
  CHECK_OK(status);
  test_allocation();
  test_wrong_copies();
  test_random_transfers();
  if (kc_stream_device(stream) != KC_DEVICE_CPU)
    test_host_memory_on_a_gpu();
  kc_stream_destroy(stream);
}
