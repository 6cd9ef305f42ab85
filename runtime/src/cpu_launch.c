/* Cuts a grid into chunks and runs them on the CPU. */
#include "cpu_claims.h"
#include "cpu_run.h"
#include "launch.h"

enum {
  MIN_PARALLEL_COST = 1 << 18, /* Less is done before another thread could join in. */
  MIN_CHUNK_COST = 1 << 15,
  HIGH_POINT_COST = 512, /* Such a point may hold a loop of unknown length, so its cost is only a guess. */
  CHUNKS_PER_THREAD = 32,
  GRAIN = 64, /* Whole SIMD steps and whole cache lines. */
  FINE_GRAIN = 32,
  ATOMIC_SLOWDOWN = 4, /* Plain adds on a quarter of the threads still beat atomics on all. */
  BAND_ROWS = 64,
  MIN_BANDS_PER_THREAD = 4,
  MIN_STREAMED_POINTS = 1 << 20,
  /* What a launch writes may still be in a cache for the next one, unless it touches more than these. */
  SHARED_CACHE_BYTES = 64 << 20,
  CACHE_BYTES_PER_THREAD = 4 << 20,
};

static bool is_tile_program(const kci_call *call) { return call->kernel->flags & KC_KERNEL_IS_TILE_PROGRAM; }

static bool takes_bands(const kci_call *call) { return call->fast && (call->kernel->flags & KC_KERNEL_TAKES_BANDS); }

static bool outgrows_caches(const kci_run *run, const void *const *arguments) {
  const kc_kernel_info *kernel = run->call->kernel;
  if (run->call->point_count < MIN_STREAMED_POINTS)
    return false;
  size_t bytes = 0;
  for (uint32_t i = 0; i < kernel->parameter_count; ++i) {
    const kc_parameter_info *parameter = &kernel->parameters[i];
    if (!kci_has_axes(parameter) || !(parameter->use & KC_USE_TOUCHED) || kci_is_absent(parameter, arguments[i]))
      continue;
    kc_array memory = kci_memory_of(parameter, arguments[i]);
    kci_range range = kci_range_of(&memory);
    bytes += range.end - range.begin;
  }
  return bytes > SHARED_CACHE_BYTES + (size_t)CACHE_BYTES_PER_THREAD * run->cpu->thread_count;
}

/* In long rows plain adds are quick, while a second pass over a grid that outgrows the caches is not. */
static bool repays_gather(const kci_run *run) {
  int64_t length = run->call->grid[run->call->kernel->grid_rank - 1];
  return length <= (run->streams ? KC_MAX_SHORT_ROW_IN_MEMORY : KC_MAX_SHORT_ROW);
}

static bool is_worth_sharing(const kci_call *call) {
  int64_t cost = kci_max(call->kernel->cost, 1);
  if (cost >= HIGH_POINT_COST && !is_tile_program(call))
    return call->point_count > FINE_GRAIN;
  return kci_min(call->point_count, MIN_PARALLEL_COST) * cost >= MIN_PARALLEL_COST;
}

static int64_t points_for_balance(const kci_call *call, int thread_count) {
  int64_t cost = kci_max(call->kernel->cost, 1);
  int64_t points = call->point_count / thread_count / CHUNKS_PER_THREAD;
  if (is_tile_program(call))
    return kci_min(kci_max(points, kci_divide_up(MIN_CHUNK_COST, cost)), KCI_MAX_POINTS_PER_CALL);
  if (cost >= HIGH_POINT_COST && points < GRAIN)
    return FINE_GRAIN;
  points = kci_min(kci_max(points, MIN_CHUNK_COST / cost), KCI_MAX_POINTS_PER_CALL);
  return kci_max(points / GRAIN, 1) * GRAIN;
}

/* A chunk that holds whole rows has no more masked tails than the rows themselves. */
static int64_t round_to_rows(const kci_run *run, int64_t points) {
  const kci_call *call = run->call;
  uint32_t rank = call->kernel->grid_rank;
  if (rank < 2)
    return points;
  int64_t length = call->grid[rank - 1];
  int64_t band = kci_min(call->point_count / length / run->cpu->thread_count / MIN_BANDS_PER_THREAD, BAND_ROWS);
  if (takes_bands(call) && band > 1)
    return kci_divide_up(points, band * length) * band * length;
  return length > points ? points : points - points % length;
}

static bool run_chunk(void *closure, int64_t index) {
  const kci_run *run = closure;
  return kci_run_chunk(run, run->call->slots, index);
}

/* Slabs: chunks of whole steps along the first axis, so thick that only neighbours add to the same elements */

typedef struct slab_run {
  kci_run run;
  int64_t first, end;  /* Those outside may add anywhere, and run alone. */
  int64_t phase_count; /* Slab `first + i` runs in phase i % phase_count. */
  int64_t phase;
} slab_run;

static slab_run cut_into_slabs(kci_run run) {
  const kci_call *call = run.call;
  int64_t reach = call->kernel->add_reach, step_points = call->point_count / call->grid[0];
  int64_t thickness = kci_min(kci_max(kci_divide_up(run.chunk_points, step_points), reach), call->grid[0]);
  run.chunk_points = thickness * step_points;
  slab_run slabs = {.run = run, .end = kci_chunk_count(&run), .phase_count = reach == 0 ? 1 : 2};
  if (call->kernel->flags & KC_KERNEL_HAS_INNER_ADD_REACH) {
    slabs.first = 1;
    slabs.end = kci_max((call->grid[0] - reach) / thickness, 1);
  }
  return slabs;
}

static bool run_slab(void *closure, int64_t index) {
  slab_run *slabs = closure;
  return run_chunk(&slabs->run, slabs->first + index * slabs->phase_count + slabs->phase);
}

/* Returns false, having done nothing, unless the slabs keep `thread_count` threads busy. */
static bool run_in_slabs(const kci_run *run, int64_t thread_count) {
  const kc_kernel_info *kernel = run->call->kernel;
  if (!(kernel->flags & (KC_KERNEL_HAS_ADD_REACH | KC_KERNEL_HAS_INNER_ADD_REACH)) || kernel->grid_rank == 0)
    return false;
  slab_run slabs = cut_into_slabs(*run);
  int64_t count = slabs.end - slabs.first;
  if (count / slabs.phase_count < kci_min(thread_count, kci_chunk_count(run) / 2))
    return false;
  run->call->slots[KC_SLOT_EXCLUSIVE] = 1;
  for (; slabs.phase < kci_min(slabs.phase_count, count); ++slabs.phase)
    kci_share_out(run->cpu, kci_divide_up(count - slabs.phase, slabs.phase_count), run_slab, &slabs);
  for (int64_t slab = 0; slab < slabs.first; ++slab)
    run_chunk(&slabs.run, slab);
  for (int64_t slab = slabs.end; slab < kci_chunk_count(&slabs.run); ++slab)
    run_chunk(&slabs.run, slab);
  return true;
}

/* Launches */

static bool run_without_atomics(const kci_run *run, const void *const *arguments) {
  int thread_count = run->cpu->thread_count;
  return run_in_slabs(run, thread_count) || kci_run_with_private_adds(run, arguments) ||
         run_in_slabs(run, thread_count / ATOMIC_SLOWDOWN);
}

static void run_on_many_threads(kci_run run, const void *const *arguments, bool shares_adds) {
  kci_call *call = run.call;
  run.chunk_points = round_to_rows(&run, points_for_balance(call, run.cpu->thread_count));
  if (!shares_adds || !run_without_atomics(&run, arguments))
    kci_share_out(run.cpu, kci_chunk_count(&run), run_chunk, &run);
}

static void run_on_this_thread(kci_run run) {
  kci_call *call = run.call;
  call->slots[KC_SLOT_EXCLUSIVE] = call->fast;
  if (call->point_count <= KCI_MAX_POINTS_PER_CALL) {
    kci_run_points(&run, call->slots, 0, call->point_count);
    return;
  }
  run.chunk_points = round_to_rows(&run, KCI_MAX_POINTS_PER_CALL);
  kci_pool_run(1, kci_chunk_count(&run), run_chunk, &run);
}

static void run_grid(kci_run run, const void *const *arguments, bool shares_adds) {
  if ((run.cpu->thread_count > 1 || run.cpu->parallel_for) && is_worth_sharing(run.call))
    run_on_many_threads(run, arguments, shares_adds);
  else
    run_on_this_thread(run);
}

static kc_cpu_entry *best_entry(kc_cpu_entry *const *entries, kc_cpu_arch best) {
  for (int arch = (int)best; arch >= 0; --arch) {
    if (entries[arch])
      return entries[arch];
  }
  return NULL;
}

kc_status kci_cpu_check_target(const kc_stream *stream, const kc_kernel_info *kernel) {
  if (best_entry(kernel->cpu_general, stream->cpu.arch))
    return KC_OK;
  for (kc_cpu_arch arch = stream->cpu.arch; arch < KC_CPU_ARCH_COUNT; ++arch) {
    if (kernel->cpu_general[arch])
      return kci_fail(KC_ERROR_NO_TARGET, "%s was compiled for %s and later, so it cannot run on %s; see --cpu-arch",
                      kernel->name, kci_cpu_arch_name(arch), kci_cpu_arch_name(stream->cpu.arch));
  }
  return kci_fail_no_entry(stream, kernel);
}

kc_status kci_cpu_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  kci_cpu_stream *cpu = &stream->cpu;
  kc_cpu_entry *general = best_entry(kernel->cpu_general, cpu->arch), *fast = best_entry(kernel->cpu_fast, cpu->arch);
  if (!general)
    return kci_cpu_check_target(stream, kernel);

  kci_call call;
  KCI_TRY(kci_prepare_call(&call, stream, kernel, arguments, NULL));
  if (call.point_count == 0)
    return KC_OK;
  call.fast &= fast != NULL;
  kci_run run = {.cpu = cpu, .entry = call.fast ? fast : general, .call = &call};
  run.points_per_call = takes_bands(&call) ? INT64_MAX : KCI_MAX_POINTS_PER_CALL;
  run.streams = cpu->streams_well && outgrows_caches(&run, arguments);
  kci_claim claim;
  bool shares_adds = kernel->flags & KC_KERNEL_SHARES_ADDS;
  if (shares_adds)
    kci_claim_adds(&claim, kernel, arguments);
  kc_cpu_entry *gather = call.fast ? best_entry(kernel->cpu_gather, cpu->arch) : NULL;
  if (gather && repays_gather(&run)) {
    run.entry = gather;
    run_grid(run, arguments, false);
    run.entry = best_entry(kernel->cpu_rest, cpu->arch);
  }
  if (run.entry)
    run_grid(run, arguments, call.fast && shares_adds);
  if (shares_adds)
    kci_release_adds(&claim);
  if (call.fault.claimed)
    kci_cpu_keep_fault(cpu, &call.fault);
  return KC_OK;
}
