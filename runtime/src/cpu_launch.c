/* Cuts a grid into chunks and runs them on the CPU. */
#include "call.h"
#include "launch.h"
#include "pool.h"

#include <xmmintrin.h>

enum {
  MAX_CHUNK_POINTS = 1 << 16,  /* A kernel flushes its float sums once a chunk, which keeps them accurate. */
  MIN_PARALLEL_COST = 1 << 18, /* Less is done before another thread could join in. */
  MIN_CHUNK_COST = 1 << 15,
  HIGH_POINT_COST = 512, /* Such a point may hold a loop of unknown length, so its cost is only a guess. */
  CHUNKS_PER_THREAD = 32,
  GRAIN = 64, /* Whole SIMD steps and whole cache lines. */
  FINE_GRAIN = 32,
};

typedef struct chunked_run {
  kc_cpu_entry *entry;
  const kci_call *call;
  int64_t chunk_points;
} chunked_run;

static int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }

/* Kernels round to nearest, keep subnormals and never trap, whatever the thread was set to do. */
static void run_points(kc_cpu_entry *entry, const kci_call *call, int64_t begin, int64_t end) {
  unsigned state = _mm_getcsr();
  bool is_standard = (state & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK;
  if (!is_standard)
    _mm_setcsr(_MM_MASK_MASK);
  entry(call->slots, begin, end);
  if (!is_standard)
    _mm_setcsr(state);
}

static bool run_chunk(void *closure, int64_t index) {
  const chunked_run *run = closure;
  if (__atomic_load_n(&run->call->fault.claimed, __ATOMIC_RELAXED))
    return false;
  int64_t begin = index * run->chunk_points;
  run_points(run->entry, run->call, begin, begin + min(run->chunk_points, run->call->point_count - begin));
  return true;
}

static void run_task(void *closure, int64_t index) { run_chunk(closure, index); }

static bool is_worth_sharing(const kci_call *call) {
  int64_t cost = max(call->kernel->cost, 1);
  if (cost >= HIGH_POINT_COST)
    return call->point_count > FINE_GRAIN;
  return min(call->point_count, MIN_PARALLEL_COST) * cost >= MIN_PARALLEL_COST;
}

static int64_t points_for_balance(const kci_call *call, int thread_count) {
  int64_t cost = max(call->kernel->cost, 1);
  int64_t points = call->point_count / thread_count / CHUNKS_PER_THREAD;
  if (cost >= HIGH_POINT_COST && points < GRAIN)
    return FINE_GRAIN;
  points = min(max(points, MIN_CHUNK_COST / cost), MAX_CHUNK_POINTS);
  return max(points / GRAIN, 1) * GRAIN;
}

/* A chunk that holds whole rows has no more masked tails than the rows themselves. */
static int64_t round_to_rows(const kci_call *call, int64_t points) {
  uint32_t rank = call->kernel->grid_rank;
  if (rank < 2 || call->grid[rank - 1] > points)
    return points;
  return points - points % call->grid[rank - 1];
}

static void run_grid(const kci_cpu_stream *cpu, kc_cpu_entry *entry, const kci_call *call) {
  bool shared = (cpu->thread_count > 1 || cpu->parallel_for) && is_worth_sharing(call);
  if (!shared && call->point_count <= MAX_CHUNK_POINTS) {
    run_points(entry, call, 0, call->point_count);
    return;
  }
  int64_t points = shared ? points_for_balance(call, cpu->thread_count) : MAX_CHUNK_POINTS;
  chunked_run run = {entry, call, round_to_rows(call, points)};
  int64_t chunk_count = (call->point_count - 1) / run.chunk_points + 1;
  if (shared && cpu->parallel_for)
    cpu->parallel_for(cpu->parallel_for_user, chunk_count, run_task, &run);
  else
    kci_pool_run(shared ? cpu->thread_count : 1, chunk_count, run_chunk, &run);
}

static kc_cpu_entry *choose_entry(const kci_call *call, kc_cpu_arch best) {
  for (int arch = (int)best; call->fast && arch >= 0; --arch) {
    if (call->kernel->cpu_fast[arch])
      return call->kernel->cpu_fast[arch];
  }
  return call->kernel->cpu_general;
}

kc_status kci_cpu_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  kci_cpu_stream *cpu = &stream->cpu;
  if (!kernel->cpu_general)
    return kci_fail_no_target(stream, kernel->name);
  if (kernel->cpu_general_arch > cpu->arch)
    return kci_fail(KC_ERROR_NO_TARGET, "%s was compiled for %s and later, so it cannot run on %s; see --cpu-arch",
                    kernel->name, kci_cpu_arch_name(kernel->cpu_general_arch), kci_cpu_arch_name(cpu->arch));

  kci_call call;
  KCI_TRY(kci_prepare_call(&call, stream, kernel, arguments, NULL));
  if (call.point_count > 0)
    run_grid(cpu, choose_entry(&call, cpu->arch), &call);
  if (call.fault.claimed)
    kci_cpu_keep_fault(cpu, &call.fault);
  return KC_OK;
}
