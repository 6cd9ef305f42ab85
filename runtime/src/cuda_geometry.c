#include "cuda_geometry.h"

#include <stdbool.h>

enum { X, Y, Z };
enum { WARP_BITS = 5, MIN_BLOCKS_PER_MULTIPROCESSOR = 3 };
/* The most that a persistent launch gives each multiprocessor. */
enum { PERSISTENT_BLOCKS = 16, PERSISTENT_THREADS = 4096 };
/* With fewer for each multiprocessor, the long threads that end a launch would cost more than they save. */
enum { MIN_THREADS_FOR_TRIPS = 8192 };
/* A reciprocal of 32 bits is exact in the former. The latter fill whole blocks, and the last band wastes few. */
enum { MAX_ROWS_IN_ONE_BAND = 1 << 15, ROWS_IN_EACH_BAND = 1 << 10 };

static const int max_bits[3] = {10, 10, 6};
static const uint64_t max_blocks[3] = {INT32_MAX, UINT16_MAX, UINT16_MAX};

/* A block has 2^bits[axis] threads along each axis, which keeps division out of a launch. */
typedef struct layout {
  uint64_t work[3]; /* The threads that would cover the grid in one step. */
  int bits[3];
} layout;

static uint64_t min(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t blocks_for(uint64_t work, int bits) { return ((work - 1) >> bits) + 1; }

static int total_bits(const layout *layout) { return layout->bits[X] + layout->bits[Y] + layout->bits[Z]; }

static uint64_t total_blocks(const layout *layout) {
  uint64_t blocks = 1;
  for (int axis = X; axis <= Z; ++axis)
    blocks *= blocks_for(layout->work[axis], layout->bits[axis]);
  return blocks;
}

/* Widens a block along `axis`, by at most `spare` bits, while no more than a quarter of the threads would idle. */
static void widen(layout *layout, int axis, int spare) {
  uint64_t work = layout->work[axis];
  for (; spare > 0 && layout->bits[axis] < max_bits[axis]; --spare) {
    int bits = layout->bits[axis] + 1;
    uint64_t launched = blocks_for(work, bits) << bits;
    if (launched - work > launched >> 2)
      return;
    layout->bits[axis] = bits;
  }
}

static void shape_block(layout *layout, const uint32_t best[3]) {
  int budget = __builtin_ctz(best[X] * best[Y] * best[Z]);
  for (int axis = X; axis <= Z; ++axis)
    widen(layout, axis, __builtin_ctz(best[axis]));
  for (int axis = X; axis <= Z; ++axis)
    widen(layout, axis, budget - total_bits(layout));
  if (total_bits(layout) < WARP_BITS)
    layout->bits[X] += WARP_BITS - total_bits(layout);
}

/* Smaller blocks spread a small grid over more multiprocessors. The x axis goes last, for the sake of coalescing. */
static void shrink_block(layout *layout, uint64_t wanted_blocks) {
  for (int axis = Z; axis >= X; --axis) {
    while (layout->bits[axis] > 0 && total_bits(layout) > WARP_BITS && total_blocks(layout) < wanted_blocks)
      --layout->bits[axis];
  }
}

/* Only a grid that keeps the GPU busy for long is over the limit, so these divisions cost nothing that shows. */
static void limit_blocks(uint32_t blocks[3], uint32_t limit) {
  if ((uint64_t)blocks[X] * blocks[Y] * blocks[Z] <= limit)
    return;
  for (int axis = X; axis <= Z; ++axis) {
    /* The rows of a thread are then all aligned alike. */
    blocks[axis] = (uint32_t)min(blocks[axis], axis == Y && limit > 64 ? limit & -32 : limit);
    limit /= blocks[axis];
  }
}

static uint64_t threads_for(uint64_t points, uint32_t points_per_thread) {
  bool is_power_of_two = (points_per_thread & (points_per_thread - 1)) == 0;
  return is_power_of_two ? blocks_for(points, __builtin_ctz(points_per_thread)) : (points - 1) / points_per_thread + 1;
}

/* Rows of whole warps would leave more than an eighth of the threads idle, and narrower blocks would split cache lines.
 * So a row has fewer than 256 threads. A power of two fits a block, and a tiny plane is best stacked with others. */
static bool needs_bands(const uint64_t work[3]) {
  uint64_t launched = blocks_for(work[X], WARP_BITS) << WARP_BITS;
  return launched - work[X] > launched >> 3 && (work[X] & (work[X] - 1)) != 0 && work[Y] >= 4 &&
         work[X] * work[Y] >= 64;
}

/* Threads stride over the grid, so each makes two trips for every halving. A band has to be launched whole. */
static void halve_blocks(kci_geometry *geometry, uint32_t trips, int multiprocessor_count) {
  uint32_t *blocks = geometry->blocks;
  double threads = 1;
  for (int axis = X; axis <= Z; ++axis)
    threads *= (double)blocks[axis] * geometry->threads[axis];
  for (int axis = geometry->band[KC_BAND_RECIPROCAL] ? Y : X; axis <= Z; ++axis) {
    for (; trips > 1 && (blocks[axis] % 2 == 0 || blocks[axis] > 8); trips /= 2) {
      threads /= 2;
      if (threads < multiprocessor_count * MIN_THREADS_FOR_TRIPS)
        return;
      blocks[axis] = (blocks[axis] + 1) / 2;
    }
  }
}

static kci_geometry band_geometry(const kc_cuda_entry *entry, const uint64_t work[3]) {
  uint64_t height = work[Y] <= MAX_ROWS_IN_ONE_BAND ? MAX_ROWS_IN_ONE_BAND : ROWS_IN_EACH_BAND;
  uint64_t threads = work[X] * min(height, blocks_for(work[Y], 2) << 2);
  int bits = __builtin_ctz(entry->block[X] * entry->block[Y] * entry->block[Z]);
  return (kci_geometry){.threads = {1U << bits, 1, 1},
                        .blocks = {(uint32_t)blocks_for(threads, bits),
                                   (uint32_t)min(blocks_for(work[Y], __builtin_ctzll(height)), max_blocks[Y]),
                                   (uint32_t)min(work[Z], max_blocks[Z])},
                        .band = {[KC_BAND_RECIPROCAL] = UINT32_MAX / (uint32_t)work[X] + 1,
                                 [KC_BAND_WIDTH] = work[X],
                                 [KC_BAND_HEIGHT] = height}};
}

static kci_geometry fit_geometry(const kc_cuda_entry *entry, const int64_t points[3], int multiprocessor_count) {
  layout layout = {
      .work = {threads_for(points[X] + entry->row_margin, entry->points_per_thread), points[Y], points[Z]}};
  if (entry->band_slot && needs_bands(layout.work)) {
    kci_geometry geometry = band_geometry(entry, layout.work);
    halve_blocks(&geometry, entry->trips, multiprocessor_count);
    return geometry;
  }
  shape_block(&layout, entry->block);
  shrink_block(&layout, (uint64_t)multiprocessor_count * MIN_BLOCKS_PER_MULTIPROCESSOR);

  kci_geometry geometry = {.band[KC_BAND_HEIGHT] = 1};
  for (int axis = X; axis <= Z; ++axis) {
    geometry.threads[axis] = 1U << layout.bits[axis];
    geometry.blocks[axis] = (uint32_t)min(blocks_for(layout.work[axis], layout.bits[axis]), max_blocks[axis]);
  }
  halve_blocks(&geometry, entry->trips, multiprocessor_count);
  geometry.band[KC_BAND_WIDTH] = (uint64_t)geometry.blocks[X] * geometry.threads[X];
  return geometry;
}

/* A pinned block is a line of threads along x. */
static kci_geometry pin_geometry(const kc_cuda_entry *entry, const int64_t points[3]) {
  uint32_t points_per_block =
      entry->threads_per_point > 1 ? entry->block[X] / entry->threads_per_point : entry->block[X];
  uint64_t blocks[3] = {threads_for(points[X], points_per_block * entry->points_per_thread), points[Y], points[Z]};
  kci_geometry geometry = {.threads = {entry->block[X], 1, 1}};
  for (int axis = X; axis <= Z; ++axis)
    geometry.blocks[axis] = (uint32_t)min(blocks[axis], max_blocks[axis]);
  return geometry;
}

kci_geometry kci_choose_geometry(const kc_cuda_entry *entry, const int64_t points[3], int multiprocessor_count) {
  kci_geometry geometry =
      entry->pinned ? pin_geometry(entry, points) : fit_geometry(entry, points, multiprocessor_count);
  if (!entry->persistent && !entry->sums_rows)
    return geometry;
  uint32_t limit = multiprocessor_count *
                   min(PERSISTENT_BLOCKS, PERSISTENT_THREADS / (entry->block[X] * entry->block[Y] * entry->block[Z]));
  uint32_t *blocks = geometry.blocks;
  if (entry->sums_rows)
    blocks[X] = (uint32_t)min(blocks[X], 1 + limit / (blocks[Y] * blocks[Z]));
  if (entry->persistent)
    limit_blocks(blocks, limit);
  return geometry;
}
