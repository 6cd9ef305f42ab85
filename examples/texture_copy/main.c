/* Sends volumes of many shapes through a texture and a surface, and checks that each comes back unchanged. */
#include "copier.h"
#include "example.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_SIDE = 254, RANDOM_SHAPES = 4 };

static bool comes_back(kc_stream *stream, const int64_t shape[3]) {
  size_t count = (size_t)(shape[0] * shape[1] * shape[2]);
  float *sent = malloc(2 * count * sizeof *sent);
  if (!sent) {
    fputs("error: out of memory\n", stderr);
    exit(EXIT_FAILURE);
  }
  float *received = sent + count;
  for (size_t i = 0; i < count; ++i)
    sent[i] = noise();

  kc_texture *source, *destination;
  check(kc_texture_create(stream, &source, KC_F32, 1, 3, shape));
  check(kc_texture_create(stream, &destination, KC_F32, 1, 3, shape));
  check(kc_texture_upload(stream, source, kc_array_of(sent, KC_F32, 3, shape)));
  check(copier_transfer(stream, source, destination));
  check(kc_texture_download(stream, destination, kc_array_of(received, KC_F32, 3, shape)));
  check(kc_sync(stream));
  kc_texture_destroy(source);
  kc_texture_destroy(destination);

  bool unchanged = memcmp((const char *)sent, (const char *)received, count * sizeof *sent) == 0;
  printf("%3d x %3d x %3d: %s\n", (int)shape[0], (int)shape[1], (int)shape[2], unchanged ? "unchanged" : "CHANGED");
  free(sent);
  return unchanged;
}

static int64_t random_side(void) { return 1 + (int64_t)(fabsf(noise()) * (MAX_SIDE - 1)); }

int main(int argc, char **argv) {
  kc_stream *stream = open_stream("texture_copy", argc, argv);
  printf("copying on %s\n", kc_stream_device_name(stream));
  bool all = comes_back(stream, (int64_t[]){1, 1, 1});
  all &= comes_back(stream, (int64_t[]){MAX_SIDE, 1, MAX_SIDE});
  all &= comes_back(stream, (int64_t[]){MAX_SIDE, MAX_SIDE, MAX_SIDE});
  for (int i = 0; i < RANDOM_SHAPES; ++i)
    all &= comes_back(stream, (int64_t[]){random_side(), random_side(), random_side()});
  kc_stream_destroy(stream);
  return all ? EXIT_SUCCESS : EXIT_FAILURE;
}
