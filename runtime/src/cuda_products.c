#include "cuda_products.h"

#include "cuda_tensor_map.h"

#include <string.h>

/* A wave of programs takes time in proportion to their sums and to the inner axis. Fetching the operands of any tile
 * counts as so many more sums, and starting and ending a program as so much more of that axis. Fitted on an H100. */
enum { SUMS_FOR_OPERANDS = 64 * 64, AXIS_FOR_ENDS = 128, COST_OF_LAUNCH = 2500 * SUMS_FOR_OPERANDS };
/* Adding up the slices takes as long as a shorter axis would gain. */
enum { SHORTEST_SLICED_AXIS = 8192 };
/* After more full waves, blocks are so far out of step that a short last one costs little. */
enum { MAX_WAVES_WITH_TAIL = 16 };

typedef struct choice {
  const kc_cuda_entry *entry;
  void *function; /* Null for the fast variant. */
  int64_t programs, tail;
  unsigned slices;
  double cost;
} choice;

typedef struct chooser {
  const kci_call *call;
  const kci_cuda_functions *functions;
  int64_t wave, inner;
} chooser;

/* 0 if the grid is too short for one. */
static int64_t count_programs(const kci_call *call, const kc_cuda_entry *entry) {
  int64_t programs = call->point_count;
  for (uint32_t from_last = 0; from_last < 2; ++from_last) {
    const kc_span *span = &entry->spans[from_last];
    if (!span->taken)
      continue;
    int64_t points = call->grid[call->kernel->grid_rank - 1 - from_last], length = points * span->given;
    int64_t edge = span->edge_slot ? kci_max((int64_t)call->slots[span->edge_slot], 1) : INT32_MAX;
    if (length < kci_min(span->taken, edge) || length > INT32_MAX)
      return 0;
    programs = programs / points * kci_divide_up(kci_min(length, edge), span->taken);
  }
  return programs <= INT32_MAX ? programs : 0;
}

static int64_t count_blocks(const chooser *among, const kc_cuda_entry *entry, int64_t programs) {
  return programs * kci_count_parts(among->call, entry);
}

static double estimate(const chooser *among, const kc_cuda_entry *entry, int64_t programs, unsigned slices) {
  double waves = (double)kci_divide_up(count_blocks(among, entry, programs), among->wave);
  return waves * (entry->sums + SUMS_FOR_OPERANDS) * ((double)among->inner / slices + AXIS_FOR_ENDS);
}

/* Among equal estimates, a larger tile reads less, and a part has the longer pipeline. */
static uint32_t rank_of(const kc_cuda_entry *entry) { return entry->sums + entry->parts; }

static choice choose(const chooser *among, const kc_cuda_entry *whole, int64_t rest);

/* An entry with a head start runs in waves. Parts may take the last, in a launch of their own. */
static void consider_tail(const chooser *among, choice *next) {
  int64_t tail = next->programs % among->wave, before = next->programs - tail;
  if (!next->entry->head_start || tail == 0 || before == 0 || before >= MAX_WAVES_WITH_TAIL * among->wave)
    return;
  choice parts = choose(among, next->entry, tail);
  double cost = estimate(among, next->entry, before, 1) + COST_OF_LAUNCH + parts.cost;
  if (parts.function && cost < next->cost) {
    next->cost = cost;
    next->tail = tail;
  }
}

static void improve(const chooser *among, const kc_cuda_entry *whole, int64_t rest, bool in_slices, choice *best) {
  for (uint32_t i = 0; i < among->call->kernel->cuda_tiling_count; ++i) {
    const kc_cuda_entry *entry = &among->call->kernel->cuda_tilings[i];
    choice next = {entry, among->functions->tilings[i], whole ? rest : count_programs(among->call, entry), 0, 1, 0};
    /* Parts read more than the whole, so they pay only if half of the GPU would be idle. A single one only takes more
     * of a multiprocessor. */
    if (!next.function || next.programs == 0 ||
        (entry->parts && next.programs > among->wave / kci_min(entry->parts, 2)))
      continue;
    if (whole && (!entry->range_slot || memcmp(entry->spans, whole->spans, sizeof entry->spans) != 0))
      continue;
    if (in_slices)
      next.slices = kci_choose_slices(&among->functions->rooms[i], count_blocks(among, entry, next.programs));
    next.cost = estimate(among, entry, next.programs, next.slices);
    consider_tail(among, &next);
    if (next.cost < best->cost ||
        (next.cost == best->cost && (!best->function || rank_of(entry) > rank_of(best->entry))))
      *best = next;
  }
}

/* For the grid, or else for the `rest` of the programs of `whole`. */
static choice choose(const chooser *among, const kc_cuda_entry *whole, int64_t rest) {
  const kc_cuda_entry *plain = whole ? whole : &among->call->kernel->cuda_fast;
  int64_t programs = whole ? rest : among->call->point_count;
  choice best = {plain, NULL, programs, 0, 1, estimate(among, plain, programs, 1)};
  improve(among, whole, rest, false, &best);
  /* Slices read different operands, which the cache serves more slowly. So they are for what parts leave idle. */
  if (among->inner >= SHORTEST_SLICED_AXIS && count_blocks(among, best.entry, best.programs) <= among->wave / 2)
    improve(among, whole, rest, true, &best);
  return best;
}

bool kci_enqueue_product(kci_piece *piece, const kci_cuda_functions *functions, kci_cu_result *result) {
  const kc_kernel_info *kernel = piece->call->kernel;
  chooser among = {piece->call, functions, piece->cuda->multiprocessor_count,
                   (int64_t)kci_inner_length(kernel->cuda_tilings, piece->call->slots)};
  choice first = choose(&among, NULL, 0);
  if (!first.function || !kci_make_tensor_maps(piece, first.entry))
    return false;

  piece->limit = first.programs - first.tail;
  *result = kci_enqueue(piece, first.entry, first.function, first.slices);
  if (first.tail > 0 && *result == KCI_CUDA_SUCCESS) {
    choice second = choose(&among, first.entry, first.tail);
    if (!kci_make_tensor_maps(piece, second.entry)) {
      second = first;
      kci_make_tensor_maps(piece, first.entry);
    }
    piece->first = piece->limit;
    piece->limit = first.programs;
    *result = kci_enqueue(piece, second.entry, second.function, second.slices);
  }
  return true;
}
