/* Finds the ripples on a pond that will have become a picture a hundred time steps later. A tape records the
 * simulation and gives the gradient of the loss by its first state, which gradient descent then improves. */
#include "picture.h"
#include "wave.h"

#include <stdbool.h>

enum { SIZE = 128, TIME_STEPS = 100, ITERATIONS = 40, REPORT_EVERY = 5 };

static const float rate = 0.9F;
static const int64_t shape[] = {SIZE, SIZE};

typedef struct pond {
  kc_stream *stream;
  kc_tape *tape;
  kc_array start, start_gradient, target;
  kc_array heights[2]; /* Of the even and the odd time steps. */
  kc_array loss, loss_gradient;
} pond;

static pond open_pond(kc_stream *stream) {
  pond pond = {.stream = stream};
  check(kc_tape_create(&pond.tape, pond.stream));
  pond.start = zeros(stream, 2, shape);
  pond.start_gradient = zeros(stream, 2, shape);
  pond.target = zeros(stream, 2, shape);
  pond.heights[0] = zeros(stream, 2, shape);
  pond.heights[1] = zeros(stream, 2, shape);
  pond.loss = zeros(stream, 0, shape);
  pond.loss_gradient = zeros(stream, 0, shape);
  check(wave_draw_target(pond.stream, pond.target));
  return pond;
}

static void close_pond(const pond *pond) {
  kc_tape_destroy(pond->tape);
  const kc_array arrays[] = {pond->start,      pond->start_gradient, pond->target,       pond->heights[0],
                             pond->heights[1], pond->loss,           pond->loss_gradient};
  free_arrays(pond->stream, arrays, sizeof arrays / sizeof *arrays);
  kc_stream_destroy(pond->stream);
}

/* Records the waves from the start, at rest, and returns the loss. */
static float simulate(const pond *pond) {
  check(kc_tape_reset(pond->tape));
  check(kc_tape_begin(pond->tape));
  check(kc_copy(pond->stream, pond->heights[0], pond->start));
  check(kc_copy(pond->stream, pond->heights[1], pond->start));
  for (int step = 0; step < TIME_STEPS; ++step)
    check(wave_advance(pond->stream, pond->heights[step % 2], pond->heights[(step + 1) % 2]));
  check(kc_zero(pond->stream, pond->loss));
  check(wave_compare(pond->stream, pond->heights[TIME_STEPS % 2], pond->target, pond->loss));
  check(kc_tape_end(pond->tape));

  float loss = 0;
  download(pond->stream, kc_array_of(&loss, KC_F32, 0, NULL), pond->loss);
  return loss;
}

static void improve_start(const pond *pond) {
  static float one = 1;
  check(kc_copy(pond->stream, pond->loss_gradient, kc_array_of(&one, KC_F32, 0, NULL)));
  check(kc_zero(pond->stream, pond->start_gradient));
  const kc_gradient gradients[] = {{pond->loss, pond->loss_gradient}, {pond->start, pond->start_gradient}};
  check(kc_tape_backward(pond->tape, gradients, 2));
  check(wave_descend(pond->stream, rate, pond->start_gradient, pond->start));
}

/* Returns whether every iteration lowered the loss, and all together to a tenth. */
static bool fit(const pond *pond) {
  const float first = simulate(pond);
  float loss = first;
  printf("iteration  0: loss %8.2f\n", loss);
  for (int iteration = 1; iteration <= ITERATIONS; ++iteration) {
    float before = loss;
    improve_start(pond);
    loss = simulate(pond);
    if (iteration % REPORT_EVERY == 0)
      printf("iteration %2d: loss %8.2f\n", iteration, loss);
    if (!(loss < before))
      return false;
  }
  return loss < first / 10;
}

int main(int argc, char **argv) {
  const char *prefix = "wave";
  pond pond = open_pond(open_stream_for_pictures("wave", argc, argv, &prefix));
  printf("fitting on %s\n", kc_stream_device_name(pond.stream));
  bool fell = fit(&pond);
  write_picture(pond.stream, pond.target, -1, prefix, "target");
  write_picture(pond.stream, pond.start, -1, prefix, "start");
  write_picture(pond.stream, pond.heights[TIME_STEPS % 2], -1, prefix, "end");
  close_pond(&pond);
  if (!fell)
    fputs("error: the loss did not fall\n", stderr);
  return fell ? EXIT_SUCCESS : EXIT_FAILURE;
}
