/* The C type of f16, which GCC 12 and Clang 15 have on x86-64. */
#pragma once

#include "example.h"

__extension__ typedef _Float16 half;

static inline void fill_with_noise(half *values, int count, float amplitude) {
  for (int i = 0; i < count; ++i)
    values[i] = (half)(amplitude * noise());
}
