/* Assertions for the runtime's tests. The first failure ends the program. */
#pragma once

#include <kernelc/runtime.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77 };

static inline void check_at(const char *file, int line, bool holds, const char *text) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, text, kc_last_error());
  exit(EXIT_FAILURE);
}

#define CHECK(condition) check_at(__FILE__, __LINE__, condition, #condition)
#define CHECK_OK(call) CHECK((call) == KC_OK)
#define CHECK_FAILS(call, status, text) CHECK((call) == (status) && strstr(kc_last_error(), text) != NULL)

#define SHAPE(...) ((int64_t[]){__VA_ARGS__})

/* From low to high, both included; the same sequence in every run. */
static inline int64_t random_between(int64_t low, int64_t high) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return low + (int64_t)((state >> 24) % (uint64_t)(high - low + 1));
}

static inline kc_stream *open_stream(const char *device) {
  kc_stream *stream;
  CHECK_OK(kc_stream_create(&stream, device));
  return stream;
}
