/* A stand-in for libcuda.so.1 with two GPUs, whose memory is the host's. A program that links it gets it in place of
 * the real driver. Like that, it refuses calls made with no context, or with the wrong one. */
#pragma once

#include <stdint.h>

typedef struct fake_cuda_state {
  void *current_context;
  int call_count; /* Of all but cuCtxGetCurrent and cuLaunchKernel. */
  int library_count;
  int allocation_count;
  int load_result;

  const char *launched;
  void *launch_stream;
  unsigned blocks[3];
  unsigned threads[3];
  uint64_t parameters[4];
} fake_cuda_state;

extern fake_cuda_state fake_cuda;

void *fake_cuda_context(int ordinal);
