/* Making streams where there is no GPU, and arrays from DLPack. */
#include "check.h"

#include <dlpack/dlpack.h>
#include <pthread.h>

static void test_device_names(void) {
  static const char *const wrong[] = {"", "gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999", "cpu:0"};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; ++i) {
    kc_stream *stream;
    CHECK_FAILS(kc_stream_create(&stream, wrong[i]), KC_ERROR_INVALID_ARGUMENT, "is not a device");
    CHECK(stream == NULL);
  }
  CHECK_FAILS(kc_stream_create(NULL, "cpu"), KC_ERROR_NULL_POINTER, "'stream'");
  CHECK(strcmp(kc_status_name(KC_ERROR_CUDA), "KC_ERROR_CUDA") == 0);
}

static void test_no_gpu(void) {
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  kc_stream *stream;
  kc_status status = kc_stream_create(&stream, "cuda:0");
  CHECK((status == KC_ERROR_NO_DRIVER || status == KC_ERROR_NO_DEVICE) && stream == NULL);
  CHECK_FAILS(kc_stream_from_cuda(&stream, NULL), status, "CUDA driver");
  stream = open_stream("auto");
  CHECK(kc_stream_device(stream) == KC_DEVICE_CPU && strcmp(kc_stream_device_name(stream), "cpu") == 0);
  kc_stream_destroy(stream);
}

static void test_wrong_environment(void) {
  static const char *const settings[][2] = {
      {"KERNELC_THREADS", "0"}, {"KERNELC_THREADS", "2x"}, {"KERNELC_THREADS", "9999"}, {"KERNELC_CPU_ARCH", "avx2"}};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; ++i) {
    kc_stream *stream;
    setenv(settings[i][0], settings[i][1], 1);
    CHECK_FAILS(kc_stream_create(&stream, "cpu"), KC_ERROR_INVALID_ARGUMENT, settings[i][0]);
    unsetenv(settings[i][0]);
  }
}

static void *fail_elsewhere(void *unused) {
  CHECK(*kc_last_error() == '\0');
  CHECK_FAILS(kc_sync(NULL), KC_ERROR_NULL_POINTER, "kc_sync");
  return unused;
}

static void test_messages_are_per_thread(void) {
  kc_stream *stream;
  CHECK(kc_stream_create(&stream, "abacus") != KC_OK);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(strstr(kc_last_error(), "abacus") != NULL);
}

static void test_dlpack(void) {
  float data[64];
  kc_array array;
  DLTensor tensor = {data, {kDLCUDA, 1}, 2, {kDLFloat, 32, 1}, SHAPE(2, 3), NULL, 8};
  CHECK_OK(kc_array_from_dltensor(&array, &tensor));
  CHECK(array.data == data + 2 && array.dtype == KC_F32 && array.rank == 2 && array.device == KC_DEVICE_CUDA(1));
  CHECK(array.shape[1] == 3 && array.strides[0] == 12 && array.strides[1] == 4);

  tensor = (DLTensor){data, {kDLCPU, 0}, 2, {kDLBfloat, 16, 4}, SHAPE(2, 3), SHAPE(1, 2), 0};
  CHECK_OK(kc_array_from_dltensor(&array, &tensor));
  CHECK(array.dtype == KC_BF16 && array.rank == 3 && array.shape[2] == 4 && array.device == KC_DEVICE_CPU);
  CHECK(array.strides[0] == 8 && array.strides[1] == 16 && array.strides[2] == 2);

  tensor.device.device_type = kDLMetal;
  CHECK_FAILS(kc_array_from_dltensor(&array, &tensor), KC_ERROR_DEVICE, "device type 8");
  tensor.ndim = 8;
  CHECK_FAILS(kc_array_from_dltensor(&array, &tensor), KC_ERROR_RANK, "rank 8");
  tensor.dtype.code = kDLComplex;
  CHECK_FAILS(kc_array_from_dltensor(&array, &tensor), KC_ERROR_TYPE, "code 5");
}

int main(void) {
  test_device_names();
  test_no_gpu();
  test_wrong_environment();
  test_messages_are_per_thread();
  test_dlpack();
}
