/* Differentiates a kernel made of C++ snippets, one with its own adjoint and one with a replay, and checks the results
 * against plain C. */
#include "example.h"
#include "snippets.h"

#include <math.h>
#include <stdbool.h>

enum { COUNT = 1000 };

static const float threshold = -3;

typedef struct data {
  float x[COUNT], packed[COUNT], x_gradient[COUNT], packed_gradient[COUNT];
  int32_t count, slots[COUNT];
} data;

static kc_array row_of(void *elements, kc_dtype type, int64_t length) {
  return kc_array_of(elements, type, 1, &length);
}

static void differentiate(kc_stream *stream, data *data) {
  enum { X, PACKED, X_GRADIENT, PACKED_GRADIENT, TAKEN, SLOTS, ARRAYS };
  const kc_array host[ARRAYS] = {
      [X] = row_of(data->x, KC_F32, COUNT),
      [PACKED] = row_of(data->packed, KC_F32, COUNT),
      [X_GRADIENT] = row_of(data->x_gradient, KC_F32, COUNT),
      [PACKED_GRADIENT] = row_of(data->packed_gradient, KC_F32, COUNT),
      [TAKEN] = row_of(&data->count, KC_I32, 1),
      [SLOTS] = row_of(data->slots, KC_I32, COUNT),
  };
  kc_array a[ARRAYS];
  for (int i = 0; i < ARRAYS; ++i)
    a[i] = upload(stream, host[i]);

  /* Thanks to the replay there are no residuals, so the plain launch serves as the forward pass. */
  const kc_buffer no_residuals = {0};
  check(snippets_pack(stream, threshold, a[X], a[TAKEN], a[SLOTS], a[PACKED]));
  check(snippets_pack_grad(stream, threshold, a[X], a[TAKEN], a[SLOTS], a[PACKED], no_residuals, a[X_GRADIENT],
                           a[PACKED_GRADIENT]));

  for (int i = 0; i < ARRAYS; ++i) {
    download(stream, host[i], a[i]);
    check(kc_free(stream, a[i]));
  }
}

static float seed_of(int slot) { return 1 + (float)slot / COUNT; }

static bool is_near(float actual, double expected) { return fabs(actual - expected) <= 1e-5 * fabs(expected); }

static bool is_right(const data *data, int i) {
  double x = data->x[i];
  int slot = data->slots[i];
  if (x <= threshold)
    return data->x_gradient[i] == 0;
  return slot >= 0 && slot < data->count && is_near(data->packed[slot], log1p(exp(x))) &&
         is_near(data->x_gradient[i], seed_of(slot) / (1 + exp(-x)));
}

static bool matches_plain_loop(const data *data) {
  int kept = 0;
  for (int i = 0; i < COUNT; ++i) {
    kept += data->x[i] > threshold;
    if (!is_right(data, i))
      return false;
  }
  return data->count == kept;
}

int main(int argc, char **argv) {
  kc_stream *stream = open_stream("native", argc, argv);
  static data data;
  for (int i = 0; i < COUNT; ++i) {
    data.x[i] = 100 * sinf((float)i); /* Large enough for a plain exp(x) to overflow. */
    data.packed_gradient[i] = seed_of(i);
  }
  differentiate(stream, &data);
  bool matches = matches_plain_loop(&data);
  printf("packed %d of %d values on %s; they and their gradients %s the plain C loop\n", data.count, COUNT,
         kc_stream_device_name(stream), matches ? "match" : "do NOT match");
  kc_stream_destroy(stream);
  return matches ? EXIT_SUCCESS : EXIT_FAILURE;
}
