/* Draws one picture from several images of different sizes. Each has its own allocation on the device, and some come
 * and go between launches. The kernel gets only a table of their addresses and shapes. */
#include "example.h"
#include "image.h"
#include "mosaic.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PICTURE_HEIGHT = 1080, PICTURE_WIDTH = 1920, GENERATED_COUNT = 7, CELL = 160 /* As in mosaic.kc. */ };

static const char usage[] = "usage: ragged_images [--device cpu|cuda:N|auto] [--output PICTURE.ppm] [IMAGE.ppm...]\n";

typedef struct source {
  image host;
  kc_array loaded; /* Its data is null while the image is not on the device. */
} source;

typedef struct scene {
  kc_stream *stream;
  source *sources;
  int source_count;
  image picture;
} scene;

static void require(bool succeeded) {
  if (!succeeded)
    exit(EXIT_FAILURE);
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory)
    perror("error");
  require(memory != NULL);
  return memory;
}

static kc_array array_of_image(const image *image) {
  return kc_array_of(image->pixels, KC_U8, 3, (int64_t[]){image->height, image->width, 3});
}

static void set_loaded(kc_stream *stream, source *source, bool wanted) {
  if (wanted && !source->loaded.data) {
    source->loaded = upload(stream, array_of_image(&source->host));
  } else if (!wanted) {
    check(kc_free(stream, source->loaded));
    source->loaded.data = NULL;
  }
}

static void draw(scene *scene, const source *const *shown, int count) {
  mosaic_Image *rows = allocate(count, sizeof *rows);
  for (int i = 0; i < count; ++i)
    rows[i] = (mosaic_Image){(uintptr_t)shown[i]->loaded.data, shown[i]->host.height, shown[i]->host.width};
  kc_array table = upload(scene->stream, kc_array_of_structs(rows, sizeof *rows, 1, (int64_t[]){count}));
  kc_array picture;
  check(kc_alloc_like(scene->stream, &picture, array_of_image(&scene->picture)));

  check(mosaic_draw(scene->stream, table, picture));
  download(scene->stream, array_of_image(&scene->picture), picture);

  check(kc_free(scene->stream, picture));
  check(kc_free(scene->stream, table));
  free(rows);
}

/* The kernel again, as a plain loop. */
static bool matches_plain_loop(const image *picture, const source *const *shown, int count) {
  for (int64_t y = 0; y < picture->height; ++y) {
    for (int64_t x = 0; x < picture->width; ++x) {
      const image *chosen = &shown[((x + y) / CELL + 11 * ((x - y + picture->height) / CELL)) % count]->host;
      int64_t row = y * chosen->height / picture->height;
      int64_t column = x * chosen->width / picture->width;
      const uint8_t *expected = chosen->pixels + (row * chosen->width + column) * 3;
      if (memcmp(picture->pixels + (y * picture->width + x) * 3, expected, 3) != 0) {
        fprintf(stderr, "error: the pixel at x = %d, y = %d differs from the plain C loop's\n", (int)x, (int)y);
        return false;
      }
    }
  }
  return true;
}

/* Leaves every `step`th image from `first` on the device, and no others, and draws from those. */
static void run_round(scene *scene, int first, int step) {
  const source **shown = (const source **)allocate(scene->source_count, sizeof *shown);
  int count = 0;
  printf("drawing from");
  for (int i = 0; i < scene->source_count; ++i) {
    source *source = &scene->sources[i];
    set_loaded(scene->stream, source, i >= first && (i - first) % step == 0);
    if (source->loaded.data) {
      shown[count++] = source;
      printf(" %dx%d", source->host.width, source->host.height);
    }
  }
  printf("\n");
  draw(scene, shown, count);
  require(matches_plain_loop(&scene->picture, shown, count));
  free((void *)shown);
}

static scene open_scene(const char *device, char **paths, int path_count) {
  scene scene = {.source_count = path_count ? path_count : GENERATED_COUNT};
  check(kc_stream_create(&scene.stream, device));
  scene.sources = allocate(scene.source_count, sizeof *scene.sources);
  for (int i = 0; i < scene.source_count; ++i)
    require(path_count ? image_read_ppm(&scene.sources[i].host, paths[i]) : image_generate(&scene.sources[i].host, i));
  require(image_create(&scene.picture, PICTURE_HEIGHT, PICTURE_WIDTH));
  return scene;
}

static void close_scene(scene *scene) {
  for (int i = 0; i < scene->source_count; ++i) {
    set_loaded(scene->stream, &scene->sources[i], false);
    free(scene->sources[i].host.pixels);
  }
  free(scene->sources);
  free(scene->picture.pixels);
  kc_stream_destroy(scene->stream);
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  const char *device = "auto";
  const char *output = "ragged_images.ppm";
  for (int option; (option = getopt_long(argc, argv, "d:o:h", options, NULL)) != -1;) {
    if (option == 'd') {
      device = optarg;
    } else if (option == 'o') {
      output = optarg;
    } else {
      fputs(usage, option == 'h' ? stdout : stderr);
      return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
    }
  }

  scene scene = open_scene(device, argv + optind, argc - optind);
  run_round(&scene, 0, 2);
  run_round(&scene, scene.source_count / 2, 1);
  run_round(&scene, 0, 1);
  require(image_write_ppm(&scene.picture, output));
  printf("3 launches on %s match the plain C loop; wrote %s\n", kc_stream_device_name(scene.stream), output);
  close_scene(&scene);
  return EXIT_SUCCESS;
}
