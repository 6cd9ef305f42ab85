/* Multiplies matrices of half floats whose sizes are no multiples of the kernel's tiles, and checks against plain C. */
#include "example.h"
#include "half.h"
#include "matmul.h"

enum { M = 200, N = 264, K = 328 };

static half a[M][K];
static half b[K][N];

static void multiply_with_kernel(kc_stream *stream, float c[M][N]) {
  kc_array result = kc_array_of(c, KC_F32, 2, (int64_t[]){M, N});
  const kc_array arrays[] = {upload(stream, kc_array_of(a, KC_F16, 2, (int64_t[]){M, K})),
                             upload(stream, kc_array_of(b, KC_F16, 2, (int64_t[]){K, N})), upload(stream, result)};
  check(matmul_multiply(stream, arrays[0], arrays[1], arrays[2]));
  download(stream, result, arrays[2]);
  free_arrays(stream, arrays, sizeof arrays / sizeof *arrays);
}

static void multiply_plainly(float c[M][N]) {
  for (int y = 0; y < M; ++y)
    for (int s = 0; s < K; ++s)
      for (int x = 0; x < N; ++x)
        c[y][x] += (float)a[y][s] * (float)b[s][x];
}

int main(int argc, char **argv) {
  static float got[M][N];
  static float expected[M][N];
  kc_stream *stream = open_stream("matmul", argc, argv);
  fill_with_noise(*a, M * K, 1);
  fill_with_noise(*b, K * N, 1);
  multiply_with_kernel(stream, got);
  multiply_plainly(expected);

  printf("multiplied %d x %d by %d x %d on %s\n", M, K, K, N, kc_stream_device_name(stream));
  require_near("the product", *got, *expected, M * N, 1e-5F);
  kc_stream_destroy(stream);
  return EXIT_SUCCESS;
}
