/* A module written by hand, whose one kernel records how it was run:
 *
 *   kernel probe(scale: i16, x: f32[h, w], out: mut f32[h, w]) for y in h, x in w
 *
 * Tests change the tables and the settings, after probe_reset. */
#pragma once

#include <kernelc/abi.h>

#include <stdbool.h>

#define UNUSED __attribute__((unused))

enum {
  PROBE_SLOT_SCALE = KC_SLOT_FIRST_PARAMETER,
  PROBE_SLOT_X,
  PROBE_SLOT_OUT = PROBE_SLOT_X + 5,
  PROBE_SLOT_COUNT = PROBE_SLOT_OUT + 5
};

enum { PROBE_NOT_RUN = -1, PROBE_GENERAL = KC_CPU_ARCH_COUNT };

typedef struct probe_state {
  kc_module_info module;
  kc_kernel_info kernel;
  kc_parameter_info parameters[3];
  kc_global_info global;
  kc_global_use global_use;

  bool plan_allows_fast;
  bool plan_faults;
  const int64_t *grid; /* In place of the extents of x. */

  int ran; /* A kc_cpu_arch for a fast entry, or a PROBE_ value. */
  bool streams;
  uint64_t slots[PROBE_SLOT_COUNT];
} probe_state;

extern probe_state probe;

void probe_reset(void);

kc_status probe_launch(kc_stream *stream, kc_array x, kc_array out);

/* Faults as generated code does, with "probe.kc:1:2: index INDEX is outside 18446744073709551615 {}". */
void probe_fault(const uint64_t *slots, int64_t index);
