/* What the examples that write pictures share. */
#pragma once

#include "example.h"

enum { MAX_GREY = 255 };

/* For a program with the options --device and --output, which replaces `*prefix`. */
static inline kc_stream *open_stream_for_pictures(const char *program, int argc, char **argv, const char **prefix) {
  static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  const char *device = "auto";
  for (int option; (option = getopt_long(argc, argv, "d:o:h", options, NULL)) != -1;) {
    if (option != 'd' && option != 'o') {
      fprintf(option == 'h' ? stdout : stderr, "usage: %s [--device cpu|cuda:N|auto] [--output PREFIX]\n", program);
      exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    *(option == 'd' ? &device : prefix) = optarg;
  }
  kc_stream *stream;
  check(kc_stream_create(&stream, device));
  return stream;
}

/* Writes an array of f32 to PREFIX_NAME.pgm, with a row for each run of its last axis. White is 1. */
static inline void write_picture(kc_stream *stream, kc_array array, float black, const char *prefix, const char *name) {
  int64_t count = 1, width = array.shape[array.rank - 1];
  for (int axis = 0; axis < array.rank; ++axis)
    count *= array.shape[axis];
  float *values = calloc(count, sizeof *values);
  download(stream, kc_array_of(values, KC_F32, array.rank, array.shape), array);

  char path[FILENAME_MAX];
  FILE *file = snprintf(path, sizeof path, "%s_%s.pgm", prefix, name) < FILENAME_MAX ? fopen(path, "wb") : NULL;
  if (file) {
    fprintf(file, "P5\n%d %d\n%d\n", (int)width, (int)(count / width), MAX_GREY);
    for (int64_t i = 0; i < count; ++i)
      fputc((int)(fminf(fmaxf((values[i] - black) / (1 - black), 0), 1) * MAX_GREY), file);
  }
  free(values);
  if (!file || ferror(file) || fclose(file) != 0) {
    fprintf(stderr, "error: cannot write %s\n", path);
    exit(EXIT_FAILURE);
  }
  printf("wrote %s\n", path);
}
