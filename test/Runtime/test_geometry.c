/* The blocks and threads of a GPU launch. */
#include "check.h"
#include "cuda_geometry.h"

enum { MULTIPROCESSORS = 132 };

static const kc_cuda_entry line = {.block = {256, 1, 1}, .points_per_thread = 4};
static const kc_cuda_entry box = {.block = {32, 4, 2}, .points_per_thread = 1};
static const kc_cuda_entry sum = {.block = {256, 1, 1}, .points_per_thread = 1, .persistent = 1};
static const kc_cuda_entry banded = {.block = {32, 4, 1}, .points_per_thread = 4, .band_slot = 9, .row_margin = 2};

typedef struct launch {
  uint32_t blocks[3];
  uint32_t threads[3];
} launch;

static bool gives(kc_cuda_entry entry, const int64_t *points, launch expected) {
  kci_geometry geometry = kci_choose_geometry(&entry, points, MULTIPROCESSORS);
  return memcmp(geometry.blocks, expected.blocks, sizeof geometry.blocks) == 0 &&
         memcmp(geometry.threads, expected.threads, sizeof geometry.threads) == 0;
}

static void test_examples(void) {
  CHECK(gives(line, SHAPE(1 << 27, 1, 1), (launch){{1 << 17, 1, 1}, {256, 1, 1}}));
  CHECK(gives(line, SHAPE(1 << 18, 1, 1), (launch){{512, 1, 1}, {128, 1, 1}}));
  CHECK(gives(line, SHAPE(1, 1, 1), (launch){{1, 1, 1}, {32, 1, 1}}));
  CHECK(gives(box, SHAPE(510, 510, 510), (launch){{16, 128, 255}, {32, 4, 2}}));
  CHECK(gives(box, SHAPE(1 << 20, 1, 1), (launch){{4096, 1, 1}, {256, 1, 1}}));
  CHECK(gives(box, SHAPE(3, 1 << 20, 1), (launch){{1, 16384, 1}, {4, 64, 1}}));
  CHECK(gives(box, SHAPE(1, 1, 1 << 30), (launch){{1, 1, 65535}, {1, 1, 64}}));
  CHECK(gives(sum, SHAPE(1 << 27, 1, 1), (launch){{16 * MULTIPROCESSORS, 1, 1}, {256, 1, 1}}));
  CHECK(gives(sum, SHAPE(1024, 512, 512), (launch){{4, 512, 1}, {256, 1, 1}}));
  CHECK(kci_choose_geometry(&sum, SHAPE(3072, 9000, 1), MULTIPROCESSORS).blocks[1] % 32 == 0);
  kc_cuda_entry of_rows = {.block = {256, 1, 1}, .points_per_thread = 1, .sums_rows = 1};
  CHECK(gives(of_rows, SHAPE(4096, 5000, 1), (launch){{1, 5000, 1}, {256, 1, 1}}));
  CHECK(gives(of_rows, SHAPE(1 << 20, 16, 1), (launch){{MULTIPROCESSORS + 1, 16, 1}, {256, 1, 1}}));
  CHECK(gives(banded, SHAPE(510, 510, 510), (launch){{4, 128, 510}, {32, 4, 1}}));
  CHECK(gives(banded, SHAPE(63, 1001, 9), (launch){{(17 * 1004 + 127) / 128, 1, 9}, {128, 1, 1}}));
  CHECK(gives(banded, SHAPE(63, 1 << 20, 1), (launch){{17 * 8, 1024, 1}, {128, 1, 1}}));
  kc_cuda_entry stencil = banded;
  stencil.trips = 4;
  CHECK(gives(stencil, SHAPE(510, 510, 510), (launch){{1, 128, 510}, {32, 4, 1}}));
  CHECK(gives(stencil, SHAPE(382, 510, 510), (launch){{3, 32, 510}, {32, 4, 1}}));
  CHECK(gives(stencil, SHAPE(510, 200, 100), (launch){{2, 50, 100}, {32, 4, 1}}));
  CHECK(gives(stencil, SHAPE(510, 100, 100), (launch){{4, 25, 100}, {32, 4, 1}}));
  CHECK(gives(stencil, SHAPE(63, 1001, 999), (launch){{(17 * 1004 + 127) / 128, 1, 250}, {128, 1, 1}}));
  kc_cuda_entry pinned = {.block = {96, 1, 1}, .points_per_thread = 1, .pinned = 1};
  CHECK(gives(pinned, SHAPE(96, 1, 1), (launch){{1, 1, 1}, {96, 1, 1}}));
  CHECK(gives(pinned, SHAPE(960, 1, 1), (launch){{10, 1, 1}, {96, 1, 1}}));

  kc_cuda_entry programs = {.block = {256, 1, 1}, .points_per_thread = 1, .pinned = 1, .threads_per_point = 4};
  CHECK(gives(programs, SHAPE(3, 1, 1), (launch){{1, 1, 1}, {256, 1, 1}}));
  CHECK(gives(programs, SHAPE(3, 1000, 2), (launch){{1, 1000, 2}, {256, 1, 1}}));
  CHECK(gives(programs, SHAPE(65, 1000, 1), (launch){{2, 1000, 1}, {256, 1, 1}}));
  programs.threads_per_point = 32;
  CHECK(gives(programs, SHAPE(3, 1000, 1), (launch){{1, 1000, 1}, {256, 1, 1}}));
}

static void check_legal(const kc_cuda_entry *entry, const int64_t *points) {
  kci_geometry geometry = kci_choose_geometry(entry, points, MULTIPROCESSORS);
  uint32_t threads = geometry.threads[0] * geometry.threads[1] * geometry.threads[2];
  CHECK(threads >= 32 && threads <= 256 && (threads & (threads - 1)) == 0 && geometry.threads[2] <= 64);
  for (int axis = 0; axis < 3; ++axis) {
    int64_t step = (int64_t)geometry.threads[axis] * (axis == 0 ? entry->points_per_thread : 1);
    int64_t blocks = geometry.blocks[axis], limit = axis == 0 ? INT32_MAX : 65535;
    CHECK(blocks >= 1 && blocks <= limit && (blocks - 1) * step < points[axis]);
    CHECK(blocks * step >= points[axis] || blocks == limit || entry->persistent);
  }
  uint64_t blocks = (uint64_t)geometry.blocks[0] * geometry.blocks[1] * geometry.blocks[2];
  CHECK(!entry->persistent || blocks <= (uint64_t)16 * MULTIPROCESSORS);
}

/* Each thread along x acts as another thread of the grid, and together they cover a band or else all its rows. */
static void check_bands(int64_t columns, int64_t rows) {
  kci_geometry geometry = kci_choose_geometry(&banded, SHAPE(columns, rows, 1), MULTIPROCESSORS);
  uint64_t threads = (uint64_t)geometry.blocks[0] * geometry.threads[0];
  uint64_t width = geometry.band[KC_BAND_WIDTH], height = geometry.band[KC_BAND_HEIGHT];
  CHECK(4 * width >= (uint64_t)columns + banded.row_margin);
  CHECK(threads == width * height ||
        (threads < width * height && geometry.blocks[1] == 1 && threads >= width * ((rows + 3) & -4)));
  for (uint64_t row = 0; row * width < threads; ++row) {
    CHECK(row * width * geometry.band[KC_BAND_RECIPROCAL] >> 32 == row);
    CHECK((row * width + width - 1) * geometry.band[KC_BAND_RECIPROCAL] >> 32 == row);
  }
}

static int64_t random_size(int max_bits) { return random_between(1, 1LL << random_between(0, max_bits)); }

int main(void) {
  test_examples();
  for (int64_t columns = 1; columns < 1100; ++columns) {
    check_bands(columns, random_size(15));
    check_bands(columns, 32767 + columns % 3);
  }
  const kc_cuda_entry entries[] = {line, box, sum, {.block = {64, 4, 1}, .points_per_thread = 3}};
  for (int trial = 0; trial < 20000; ++trial) {
    check_legal(&entries[trial % 4], SHAPE(random_size(20), random_size(20), random_size(20)));
    check_legal(&entries[trial % 4], SHAPE(random_size(40) << 10, 1, random_size(10)));
  }
}
