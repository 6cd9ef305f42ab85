/* The blocks and threads of a GPU launch. */
#include "check.h"
#include "cuda_geometry.h"

enum { MULTIPROCESSORS = 132 };

static const kc_cuda_entry line = {.block = {256, 1, 1}, .points_per_thread = 4};
static const kc_cuda_entry box = {.block = {32, 4, 2}, .points_per_thread = 1};
static const kc_cuda_entry sum = {.block = {256, 1, 1}, .points_per_thread = 1, .persistent = 1};

static bool gives(kc_cuda_entry entry, const int64_t *points, kci_geometry expected) {
  kci_geometry geometry = kci_choose_geometry(&entry, points, MULTIPROCESSORS);
  return memcmp(&geometry, &expected, sizeof geometry) == 0;
}

static void test_examples(void) {
  CHECK(gives(line, SHAPE(1 << 27, 1, 1), (kci_geometry){{1 << 17, 1, 1}, {256, 1, 1}}));
  CHECK(gives(line, SHAPE(1 << 18, 1, 1), (kci_geometry){{512, 1, 1}, {128, 1, 1}}));
  CHECK(gives(line, SHAPE(1, 1, 1), (kci_geometry){{1, 1, 1}, {32, 1, 1}}));
  CHECK(gives(box, SHAPE(510, 510, 510), (kci_geometry){{16, 128, 255}, {32, 4, 2}}));
  CHECK(gives(box, SHAPE(1 << 20, 1, 1), (kci_geometry){{4096, 1, 1}, {256, 1, 1}}));
  CHECK(gives(box, SHAPE(3, 1 << 20, 1), (kci_geometry){{1, 16384, 1}, {4, 64, 1}}));
  CHECK(gives(box, SHAPE(1, 1, 1 << 30), (kci_geometry){{1, 1, 65535}, {1, 1, 64}}));
  CHECK(gives(sum, SHAPE(1 << 27, 1, 1), (kci_geometry){{16 * MULTIPROCESSORS, 1, 1}, {256, 1, 1}}));
  CHECK(gives(sum, SHAPE(1024, 512, 512), (kci_geometry){{4, 512, 1}, {256, 1, 1}}));
  CHECK(kci_choose_geometry(&sum, SHAPE(3072, 9000, 1), MULTIPROCESSORS).blocks[1] % 32 == 0);
  kc_cuda_entry of_rows = {.block = {256, 1, 1}, .points_per_thread = 1, .sums_rows = 1};
  CHECK(gives(of_rows, SHAPE(4096, 5000, 1), (kci_geometry){{1, 5000, 1}, {256, 1, 1}}));
  CHECK(gives(of_rows, SHAPE(1 << 20, 16, 1), (kci_geometry){{MULTIPROCESSORS + 1, 16, 1}, {256, 1, 1}}));
  kc_cuda_entry pinned = {.block = {96, 1, 1}, .points_per_thread = 1, .pinned = 1};
  CHECK(gives(pinned, SHAPE(96, 1, 1), (kci_geometry){{1, 1, 1}, {96, 1, 1}}));
  CHECK(gives(pinned, SHAPE(960, 1, 1), (kci_geometry){{10, 1, 1}, {96, 1, 1}}));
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

static int64_t random_size(int max_bits) { return random_between(1, 1LL << random_between(0, max_bits)); }

int main(void) {
  test_examples();
  const kc_cuda_entry entries[] = {line, box, sum, {.block = {64, 4, 1}, .points_per_thread = 3}};
  for (int trial = 0; trial < 20000; ++trial) {
    check_legal(&entries[trial % 4], SHAPE(random_size(20), random_size(20), random_size(20)));
    check_legal(&entries[trial % 4], SHAPE(random_size(40) << 10, 1, random_size(10)));
  }
}
