/* What the examples share: choosing a device, stopping at an error, moving arrays and comparing results. */
#pragma once

#include <kernelc/runtime.h>

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, EXIT_NO_DEVICE = 77 };

static inline void check(kc_status status) {
  if (status == KC_OK)
    return;
  fprintf(stderr, "error: %s\n", kc_last_error());
  exit(status == KC_ERROR_NO_DRIVER || status == KC_ERROR_NO_DEVICE ? EXIT_NO_DEVICE : EXIT_FAILURE);
}

static inline kc_array zeros(kc_stream *stream, int rank, const int64_t *shape) {
  kc_array array;
  check(kc_alloc(stream, &array, KC_F32, rank, shape));
  check(kc_zero(stream, array));
  return array;
}

static inline kc_array upload(kc_stream *stream, kc_array host) {
  kc_array array;
  check(kc_alloc_like(stream, &array, host));
  check(kc_copy(stream, array, host));
  return array;
}

static inline void download(kc_stream *stream, kc_array host, kc_array array) {
  check(kc_copy(stream, host, array));
  check(kc_sync(stream));
}

static inline void free_arrays(kc_stream *stream, const kc_array *arrays, size_t count) {
  for (size_t i = 0; i < count; ++i)
    check(kc_free(stream, arrays[i]));
}

/* For a program whose only option is --device. */
static inline kc_stream *open_stream(const char *program, int argc, char **argv) {
  static const struct option options[] = {
      {"device", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'}, {0}};
  const char *device = "auto";
  for (int option; (option = getopt_long(argc, argv, "d:h", options, NULL)) != -1;) {
    if (option != 'd') {
      fprintf(option == 'h' ? stdout : stderr, "usage: %s [--device cpu|cuda:N|auto]\n", program);
      exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    device = optarg;
  }
  kc_stream *stream;
  check(kc_stream_create(&stream, device));
  return stream;
}

/* From -1 to 1, and the same sequence in every run. */
static inline float noise(void) {
  static unsigned short state[3];
  return (float)(2 * erand48(state) - 1);
}

/* `tolerance` is a share of the largest expected value. */
static inline void require_near(const char *what, const float *got, const float *expected, int count, float tolerance) {
  float largest = 0;
  for (int i = 0; i < count; ++i)
    largest = fmaxf(largest, fabsf(expected[i]));
  for (int i = 0; i < count; ++i) {
    if (!(fabsf(got[i] - expected[i]) <= tolerance * largest)) {
      fprintf(stderr, "error: element %d of %s is %g, but plain C gives %g\n", i, what, got[i], expected[i]);
      exit(EXIT_FAILURE);
    }
  }
  printf("%s matches plain C\n", what);
}
