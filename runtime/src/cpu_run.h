/* A grid on its way through a CPU entry, in chunks. */
#pragma once

#include "add.h"
#include "call.h"
#include "pool.h"

/* A kernel flushes its float sums once a call, which keeps them accurate. */
enum { KCI_MAX_POINTS_PER_CALL = 1 << 16 };

typedef struct kci_run {
  const kci_cpu_stream *cpu;
  kc_cpu_entry *entry;
  kci_call *call;
  int64_t chunk_points;
  int64_t points_per_call;
  bool streams;
} kci_run;

static inline int64_t kci_chunk_count(const kci_run *run) {
  return kci_divide_up(run->call->point_count, run->chunk_points);
}

static inline void kci_run_points(const kci_run *run, const uint64_t *slots, int64_t begin, int64_t end) {
  unsigned mode = kci_enter_float_mode();
  run->entry(slots, begin, end, run->streams);
  if (run->streams)
    _mm_sfence();
  kci_leave_float_mode(mode);
}

/* False once the kernel has faulted. */
bool kci_run_chunk(const kci_run *run, const uint64_t *slots, int64_t index);

/* As kci_pool_run, on the stream's threads: the runtime's or the application's. */
void kci_share_out(const kci_cpu_stream *cpu, int64_t count, kci_chunk_function *function, void *closure);

/* Runs the grid with a zeroed copy of each KC_USE_SHARED_ADDS array for each thread, and adds the copies up. Returns
 * false, having done nothing, if that would not pay or cannot be done. */
bool kci_run_with_private_adds(const kci_run *run, const void *const *arguments);
