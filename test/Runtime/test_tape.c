/* A tape of copies, zeros, custom steps and textures, on the device that the argument names. */
#include "check.h"

enum { SIDE = 6, CELLS = SIDE * SIDE, STEPS = 8 };

static kc_stream *stream;
static kc_tape *tape;

static kc_array upload(const double *values, int64_t count) {
  kc_array host = kc_array_of(values, KC_F64, 1, &count), array;
  CHECK_OK(kc_alloc_like(stream, &array, host));
  CHECK_OK(kc_copy(stream, array, host));
  CHECK_OK(kc_sync(stream));
  return array;
}

static void download(double *values, kc_array array) {
  CHECK_OK(kc_copy(stream, kc_array_of(values, KC_F64, array.rank, array.shape), array));
  CHECK_OK(kc_sync(stream));
}

/* A block of a square matrix, with its axes in either order and direction. Only a source may repeat its rows. */
static kc_array random_block(kc_array matrix, const int64_t *shape, bool is_source) {
  kc_array block = kc_array_of(matrix.data, KC_F64, 2, shape);
  int64_t rows_axis = random_between(0, 1);
  for (int axis = 0; axis < 2; ++axis) {
    int64_t stride = (axis == rows_axis ? SIDE : 1) * (int64_t)sizeof(double);
    int64_t direction = is_source && axis == 0 ? random_between(-1, 1) : 2 * random_between(0, 1) - 1;
    int64_t first = random_between(0, SIDE - shape[axis]) + (direction < 0 ? shape[axis] - 1 : 0);
    block.data = (char *)block.data + first * stride;
    block.strides[axis] = direction * stride;
  }
  return block;
}

/* Cell i starts as i + 1, so its last value tells which cell it came from. */
static void test_copies_and_zeros(void) {
  double values[CELLS], seeds[CELLS], expected[CELLS] = {0};
  for (int i = 0; i < CELLS; ++i)
    values[i] = i + 1, seeds[i] = (double)random_between(-9, 9);
  kc_gradient pair = {upload(values, CELLS), upload(seeds, CELLS)};
  CHECK_OK(kc_tape_reset(tape));
  CHECK_OK(kc_tape_begin(tape));
  for (int step = 0; step < STEPS; ++step) {
    int64_t shape[] = {random_between(1, 4), random_between(1, 4)};
    kc_array to = random_block(pair.array, shape, false);
    CHECK_OK(step % 4 == 2 ? kc_zero(stream, to) : kc_copy(stream, to, random_block(pair.array, shape, true)));
  }
  CHECK_OK(kc_tape_end(tape));
  CHECK_OK(kc_tape_backward(tape, &pair, 1));

  download(values, pair.array);
  for (int i = 0; i < CELLS; ++i) {
    if (values[i] != 0)
      expected[(int)values[i] - 1] += seeds[i];
  }
  download(values, pair.gradient);
  for (int i = 0; i < CELLS; ++i)
    CHECK(values[i] == expected[i]);
  CHECK_OK(kc_free(stream, pair.array));
  CHECK_OK(kc_free(stream, pair.gradient));
}

/* y = x * x, for one number each. */
typedef struct squaring {
  kc_array x, y;
} squaring;

static double get(kc_array array) {
  double value;
  download(&value, array);
  return value;
}

static kc_status set(kc_array array, double value) {
  CHECK_OK(kc_copy(stream, array, kc_array_of(&value, KC_F64, 1, SHAPE(1))));
  return kc_sync(stream);
}

static kc_status square(kc_stream *on, void *user) {
  const squaring *step = user;
  CHECK(on == stream);
  CHECK_FAILS(kc_tape_reset(tape), KC_ERROR_INVALID_ARGUMENT, "in the middle of a custom step");
  return set(step->y, get(step->x) * get(step->x));
}

static kc_status reverse_square(kc_stream *on, void *user, const kc_array *inputs, const kc_array *outputs) {
  const squaring *step = user;
  CHECK_OK(set(inputs[0], get(inputs[0]) + 2 * get(step->x) * get(outputs[0])));
  return kc_zero(on, outputs[0]);
}

static void test_custom_steps(void) {
  kc_array u = upload(&(double){3}, 1), v = upload(&(double){0}, 1), du = upload(&(double){1}, 1);
  squaring steps[] = {{u, v}, {v, u}};
  CHECK_OK(kc_tape_reset(tape));
  CHECK_OK(kc_tape_begin(tape));
  for (int i = 0; i < 4; ++i) {
    squaring *step = &steps[i % 2];
    CHECK_OK(kc_tape_custom(tape, &(kc_custom_step){"square", &step->x, 1, &step->y, 1, square, reverse_square, step}));
  }
  CHECK_OK(kc_tape_end(tape));
  CHECK_OK(kc_tape_backward(tape, &(kc_gradient){u, du}, 1));
  CHECK(get(du) == 16.0 * 14348907 && get(u) == 43046721 && get(v) == 6561);

  CHECK_OK(set(v, 1));
  CHECK_FAILS(kc_tape_backward(tape, &(kc_gradient){u, du}, 1), KC_ERROR_GRADIENT, "did not record");
  for (int i = 0; i < 3; ++i)
    CHECK_OK(kc_free(stream, (kc_array[]){u, v, du}[i]));
}

static kc_array triple(float *values) { return kc_array_of(values, KC_F32, 1, SHAPE(3)); }

/* The texture gets x, and gives it to y reversed. Its own first values reach z alone. */
static void test_textures(void) {
  float x[] = {1, 2, 3}, y[3] = {0}, z[3] = {0}, seeds[][3] = {{0}, {1, 2, 4}, {8, 16, 32}, {64, 64, 64}};
  kc_texture *texture, *bytes;
  CHECK_OK(kc_texture_create(stream, &texture, KC_F32, 1, 1, SHAPE(3)));
  CHECK_OK(kc_texture_create(stream, &bytes, KC_U8, 1, 1, SHAPE(3)));
  kc_array reversed = triple(y + 2);
  reversed.strides[0] *= -1;
  CHECK_OK(kc_tape_reset(tape));
  CHECK_OK(kc_tape_begin(tape));
  CHECK_OK(kc_texture_download(stream, texture, triple(z)));
  CHECK_OK(kc_texture_upload(stream, texture, triple(x)));
  CHECK_OK(kc_texture_download(stream, texture, reversed));
  CHECK_OK(kc_tape_end(tape));
  kc_gradient gradients[] = {{triple(x), triple(seeds[0])},
                             {triple(y), triple(seeds[1])},
                             {triple(z), triple(seeds[2])},
                             {kc_texture_texels(texture), triple(seeds[3])}};
  CHECK_OK(kc_tape_backward(tape, gradients, 4));
  CHECK_OK(kc_sync(stream));
  for (int i = 0; i < 12; ++i)
    CHECK(seeds[i / 3][i % 3] == ((float[]){68, 66, 65, 0, 0, 0, 0, 0, 0, 8, 16, 32})[i]);

  kc_gradient of_bytes = {kc_texture_texels(bytes), kc_array_of(z, KC_U8, 1, SHAPE(3))};
  CHECK_FAILS(kc_tape_backward(tape, &of_bytes, 1), KC_ERROR_TYPE, "no gradient");
  CHECK_OK(kc_zero(stream, kc_texture_texels(texture)));
  CHECK_FAILS(kc_tape_backward(tape, gradients, 4), KC_ERROR_GRADIENT, "kc_texture_download had as 'texture'");
  CHECK_OK(kc_tape_reset(tape));
  kc_texture_destroy(texture);
  kc_texture_destroy(bytes);
}

static void test_misuse(void) {
  kc_tape *other;
  CHECK_OK(kc_tape_reset(tape));
  CHECK_OK(kc_tape_create(&other, stream));
  CHECK_OK(kc_tape_begin(other));
  CHECK_FAILS(kc_tape_begin(tape), KC_ERROR_INVALID_ARGUMENT, "already recording");
  CHECK_FAILS(kc_tape_end(tape), KC_ERROR_INVALID_ARGUMENT, "not recording");
  kc_tape_destroy(other);
  CHECK_OK(kc_tape_begin(tape));
  CHECK_FAILS(kc_tape_custom(tape, &(kc_custom_step){.forward = square}), KC_ERROR_NULL_POINTER, "'backward'");
  CHECK_FAILS(kc_tape_backward(tape, NULL, 1), KC_ERROR_NULL_POINTER, "'gradients'");
  CHECK_FAILS(kc_tape_backward(NULL, NULL, 0), KC_ERROR_NULL_POINTER, "'tape'");
  CHECK_FAILS(kc_tape_create(&other, NULL), KC_ERROR_NULL_POINTER, "'stream'");
  setenv("KERNELC_CHECK_TAPE", "yes", 1);
  CHECK_FAILS(kc_tape_create(&other, stream), KC_ERROR_INVALID_ARGUMENT, "KERNELC_CHECK_TAPE is 'yes'");
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  if (kc_stream_create(&stream, argv[1]) != KC_OK)
    return EXIT_SKIPPED;
  setenv("KERNELC_CHECK_TAPE", "1", 1);
  CHECK_OK(kc_tape_create(&tape, stream));
  for (int trial = 0; trial < 200; ++trial)
    test_copies_and_zeros();
  test_custom_steps();
  test_textures();
  test_misuse();
  kc_tape_destroy(tape);
  kc_stream_destroy(stream);
}
