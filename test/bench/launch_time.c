/* Prints the host's microseconds for a launch of saxpy on one element. On a GPU it then prints those for a bare
 * cuLaunchKernel of the same work, on the same stream. */
#include "cuda_driver.h"
#include "saxpy.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A batch is far shorter than the driver's queue, so no launch waits for the GPU. */
enum { ROUNDS = 201, BATCH = 100, BARE_BLOCK = 256 };

static const float A = 2, X = 3, Y = 4;

static const char bare_ptx[] = ".version 7.0\n"
                               ".target sm_80\n"
                               ".address_size 64\n"
                               ".visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y, .param .u64 out,\n"
                               "                      .param .u32 n) {\n"
                               "  .reg .pred %past; .reg .u32 %i, %n; .reg .u64 %p; .reg .f32 %a, %x, %y;\n"
                               "  mov.u32 %i, %tid.x; ld.param.u32 %n, [n]; setp.ge.u32 %past, %i, %n; @%past ret;\n"
                               "  ld.param.u64 %p, [x]; mad.wide.u32 %p, %i, 4, %p; ld.f32 %x, [%p];\n"
                               "  ld.param.u64 %p, [y]; mad.wide.u32 %p, %i, 4, %p; ld.f32 %y, [%p];\n"
                               "  ld.param.f32 %a, [a]; fma.rn.f32 %y, %a, %x, %y;\n"
                               "  ld.param.u64 %p, [out]; mad.wide.u32 %p, %i, 4, %p; st.f32 [%p], %y;\n"
                               "  ret;\n"
                               "}\n";

static kc_stream *stream;
static kc_array x, y, out;
static void *bare_function, *bare_stream;

static void check(kc_status status) {
  if (status == KC_OK)
    return;
  fprintf(stderr, "error: %s\n", kc_last_error());
  exit(EXIT_FAILURE);
}

static void check_cuda(kci_cu_result result) { check(kci_cuda_status(result, "run", "the bare kernel")); }

static kc_array one_element(const float *value) { return kc_array_of(value, KC_F32, 1, (int64_t[]){1}); }

static kc_array upload(float value) {
  kc_array array;
  check(kc_alloc_like(stream, &array, one_element(&value)));
  check(kc_copy(stream, array, one_element(&value)));
  check(kc_sync(stream));
  return array;
}

/* The runtime has loaded the driver, and kci_driver holds the driver's own functions. */
static void load_bare_kernel(void) {
  void *context, *library, *kernel;
  bare_stream = kc_stream_cuda_handle(stream);
  check_cuda(kci_driver.cuStreamGetCtx(bare_stream, &context));
  check_cuda(kci_driver.cuCtxSetCurrent(context));
  check_cuda(kci_driver.cuLibraryLoadData(&library, bare_ptx, NULL, NULL, 0, NULL, NULL, 0));
  check_cuda(kci_driver.cuLibraryGetKernel(&kernel, library, "saxpy"));
  check_cuda(kci_driver.cuKernelGetFunction(&bare_function, kernel));
}

static void launch_with_kernelc(void) { check(saxpy_saxpy(stream, A, x, y, out)); }

static void launch_bare(void) {
  float a = A;
  uint32_t n = 1;
  void *parameters[] = {&a, &x.data, &y.data, &out.data, &n};
  check_cuda(kci_driver.cuLaunchKernel(bare_function, 1, 1, 1, BARE_BLOCK, 1, 1, 0, bare_stream, parameters, NULL));
}

static void check_result(void) {
  float result = 0;
  check(kc_copy(stream, one_element(&result), out));
  check(kc_sync(stream));
  if (result != A * X + Y) {
    fprintf(stderr, "error: saxpy gave %g, not %g\n", result, A * X + Y);
    exit(EXIT_FAILURE);
  }
}

static double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static double time_batch(void (*launch)(void)) {
  check(kc_zero(stream, out));
  check(kc_sync(stream));
  double start = now_us();
  for (int i = 0; i < BATCH; ++i)
    launch();
  double elapsed = now_us() - start;
  check_result();
  return elapsed / BATCH;
}

static int compare_times(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void print_median(double times[ROUNDS]) {
  qsort(times, ROUNDS, sizeof *times, compare_times);
  printf("%.4f\n", times[ROUNDS / 2]);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: launch_time cpu|cuda:N\n", stderr);
    return 2;
  }
  check(kc_stream_create(&stream, argv[1]));
  x = upload(X);
  y = upload(Y);
  out = upload(0);
  if (kc_stream_device(stream) != KC_DEVICE_CPU)
    load_bare_kernel();

  double ours[ROUNDS], bare[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    ours[round] = time_batch(launch_with_kernelc);
    bare[round] = bare_function ? time_batch(launch_bare) : 0;
  }
  print_median(ours);
  if (bare_function)
    print_median(bare);

  check(kc_free(stream, x));
  check(kc_free(stream, y));
  check(kc_free(stream, out));
  kc_stream_destroy(stream);
  return EXIT_SUCCESS;
}
