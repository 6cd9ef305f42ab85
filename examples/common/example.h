/* What the examples share: stopping at an error, and moving arrays. */
#pragma once

#include <kernelc/runtime.h>

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, EXIT_NO_DEVICE = 77 };

static inline void check(kc_status status) {
  if (status == KC_OK)
    return;
  fprintf(stderr, "error: %s\n", kc_last_error());
  exit(status == KC_ERROR_NO_DRIVER || status == KC_ERROR_NO_DEVICE ? EXIT_NO_DEVICE : EXIT_FAILURE);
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
