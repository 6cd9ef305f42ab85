/* Recovers a volume of smoke from pictures of it. A tape records the rendering of a guess, which is a texture, and
 * gives the gradient of the loss by its texels. A step of gradient descent then writes the same object as a surface. */
#include "picture.h"
#include "rays.h"

#include <stdbool.h>

enum { SIDE = 32, VIEWS = 16, PIXELS = 32, ITERATIONS = 40, REPORT_EVERY = 5, SHOWN_VIEWS = 3, SHOWN_PIXELS = 192 };

static const float rate = 0.03F;
static const int64_t volume_shape[] = {SIDE, SIDE, SIDE};

typedef struct scene {
  kc_stream *stream;
  kc_tape *tape;
  kc_texture *truth, *guess;
  kc_array gradient, velocity;
  kc_array wanted, pictures;
  kc_array total, seed;
} scene;

static scene open_scene(kc_stream *stream) {
  const int64_t pictures_shape[] = {VIEWS, PIXELS, PIXELS};
  scene scene = {.stream = stream,
                 .gradient = zeros(stream, 3, volume_shape),
                 .velocity = zeros(stream, 3, volume_shape),
                 .wanted = zeros(stream, 3, pictures_shape),
                 .pictures = zeros(stream, 3, pictures_shape),
                 .total = zeros(stream, 0, NULL),
                 .seed = zeros(stream, 0, NULL)};
  check(kc_tape_create(&scene.tape, stream));
  check(kc_texture_create(stream, &scene.truth, KC_F32, 1, 3, volume_shape));
  check(kc_texture_create(stream, &scene.guess, KC_F32, 1, 3, volume_shape));
  check(rays_draw_planet(stream, scene.truth));
  check(rays_render(stream, scene.truth, scene.wanted));
  return scene;
}

static void close_scene(const scene *scene) {
  kc_tape_destroy(scene->tape);
  kc_texture_destroy(scene->truth);
  kc_texture_destroy(scene->guess);
  const kc_array arrays[] = {scene->gradient, scene->velocity, scene->wanted,
                             scene->pictures, scene->total,    scene->seed};
  free_arrays(scene->stream, arrays, sizeof arrays / sizeof *arrays);
  kc_stream_destroy(scene->stream);
}

static float read_total(const scene *scene) {
  float total = 0;
  download(scene->stream, kc_array_of(&total, KC_F32, 0, NULL), scene->total);
  return total;
}

static float record_loss(const scene *scene) {
  check(kc_zero(scene->stream, scene->total));
  check(kc_tape_reset(scene->tape));
  check(kc_tape_begin(scene->tape));
  check(rays_render(scene->stream, scene->guess, scene->pictures));
  check(rays_compare(scene->stream, scene->pictures, scene->wanted, scene->total));
  check(kc_tape_end(scene->tape));
  return read_total(scene);
}

static void improve_guess(const scene *scene) {
  static float one = 1;
  check(kc_copy(scene->stream, scene->seed, kc_array_of(&one, KC_F32, 0, NULL)));
  check(kc_zero(scene->stream, scene->gradient));
  const kc_gradient gradients[] = {{scene->total, scene->seed}, {kc_texture_texels(scene->guess), scene->gradient}};
  check(kc_tape_backward(scene->tape, gradients, 2));
  check(rays_descend(scene->stream, rate, scene->gradient, scene->velocity, scene->guess));
}

/* The fit never sees this. */
static float distance_to_truth(const scene *scene) {
  check(kc_zero(scene->stream, scene->total));
  check(rays_measure(scene->stream, scene->guess, scene->truth, scene->total));
  return sqrtf(read_total(scene));
}

/* Returns whether the volume came within a quarter of its first distance. */
static bool fit(const scene *scene) {
  const float first = distance_to_truth(scene);
  for (int iteration = 1; iteration <= ITERATIONS; ++iteration) {
    float loss = record_loss(scene);
    improve_guess(scene);
    if (iteration % REPORT_EVERY == 0)
      printf("iteration %2d: loss %8.3f, volume off by %4.1f%%\n", iteration, loss,
             100 * distance_to_truth(scene) / first);
  }
  return distance_to_truth(scene) < first / 4;
}

/* From directions that the fit did not use. */
static void show(kc_stream *stream, const kc_texture *density, const char *prefix, const char *name) {
  kc_array pictures = zeros(stream, 3, (int64_t[]){SHOWN_VIEWS, SHOWN_PIXELS, SHOWN_PIXELS});
  check(rays_render(stream, density, pictures));
  write_picture(stream, pictures, 0, prefix, name);
  check(kc_free(stream, pictures));
}

int main(int argc, char **argv) {
  const char *prefix = "ray_march";
  scene scene = open_scene(open_stream_for_pictures("ray_march", argc, argv, &prefix));
  printf("fitting on %s\n", kc_stream_device_name(scene.stream));
  bool recovered = fit(&scene);
  show(scene.stream, scene.truth, prefix, "truth");
  show(scene.stream, scene.guess, prefix, "recovered");
  close_scene(&scene);
  if (!recovered)
    fputs("error: the volume was not recovered\n", stderr);
  return recovered ? EXIT_SUCCESS : EXIT_FAILURE;
}
