/* When a CPU launch may add without atomics, and that it then adds up right. */
#include "check.h"
#include "probe.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { REACH = 3, MAX_ROWS = 1 << 12 };

static _Atomic int exclusive_calls, atomic_calls;
static _Atomic int adders[MAX_ROWS + REACH];

static void use_entry(kc_cpu_entry *entry, uint32_t flags) {
  probe_reset();
  for (int arch = 0; arch < KC_CPU_ARCH_COUNT; ++arch)
    probe.kernel.cpu_fast[arch] = probe.kernel.cpu_general[arch] = entry;
  probe.kernel.flags = KC_KERNEL_SHARES_ADDS | flags;
  probe.parameters[2].use |= KC_USE_SHARED_ADDS;
  exclusive_calls = atomic_calls = 0;
}

static void count_call(const uint64_t *slots, int64_t begin, int64_t end, UNUSED int32_t streams) {
  CHECK(begin < end && end - begin <= 65536);
  ++*(slots[KC_SLOT_EXCLUSIVE] ? &exclusive_calls : &atomic_calls);
}

/* Launches a grid of any size, on an `out` and an `x` of one shape. */
static void launch(kc_stream *stream, kc_array out, int64_t rows, int64_t columns) {
  static float zeros[1 << 20];
  kc_array x = kc_array_of(zeros, KC_F32, 2, out.shape);
  probe.grid = SHAPE(rows, columns);
  CHECK_OK(probe_launch(stream, x, out));
}

static char *element(const uint64_t *slots, int64_t point) {
  const uint64_t *out = slots + PROBE_SLOT_OUT;
  uint64_t place = point / out[2] % out[1] * out[3] + point % out[2] * out[4];
  return (char *)out[0] + place * probe.parameters[2].element_alignment;
}

static void add_ones(const uint64_t *slots, int64_t begin, int64_t end, int32_t streams) {
  count_call(slots, begin, end, streams);
  for (int64_t point = begin; point < end; ++point)
    *(float *)element(slots, point) += 1;
}

static void test_private_copies(kc_stream *stream, int64_t rows, int64_t columns) {
  use_entry(add_ones, 0);
  probe.kernel.cost = 64;
  float *cells = malloc(rows * (columns + 1) * sizeof *cells);
  for (int64_t i = 0; i < rows * (columns + 1); ++i)
    cells[i] = 5;
  kc_array out = kc_array_of(cells, KC_F32, 2, SHAPE(rows, columns));
  out.strides[0] += sizeof *cells;
  int64_t rounds = 1 + (1 << 20) / (rows * columns);
  launch(stream, out, rounds, rows * columns);
  CHECK(exclusive_calls > 0 && atomic_calls == 0);
  for (int64_t i = 0; i < rows * (columns + 1); ++i)
    CHECK(cells[i] == (i % (columns + 1) == columns ? 5 : 5 + rounds));
  free(cells);
}

typedef struct mixed {
  int8_t count;
  double untouched, sum;
} mixed;

static void add_to_structs(const uint64_t *slots, int64_t begin, int64_t end, int32_t streams) {
  count_call(slots, begin, end, streams);
  for (int64_t point = begin; point < end; ++point) {
    mixed *cell = (mixed *)element(slots, point);
    cell->count = (int8_t)(cell->count + 1);
    cell->sum += 0.5;
  }
}

static void test_structs(kc_stream *stream) {
  static const kc_field_info fields[] = {{0, KC_I8, 1}, {8, KC_F64, 2}};
  use_entry(add_to_structs, 0);
  kc_parameter_info *out = &probe.parameters[2];
  out->dtype = KC_STRUCT, out->element_size = sizeof(mixed), out->element_alignment = 8;
  out->field_count = 2, out->fields = fields;
  mixed cells[2] = {{1, -0.0, 1}, {2, -0.0, 2}};
  launch(stream, kc_array_of_structs(cells, sizeof *cells, 2, SHAPE(1, 2)), 256003, 2);
  CHECK(exclusive_calls > 0 && atomic_calls == 0);
  CHECK(cells[1].count == 5 && cells[1].sum == 128003.5 && cells[0].sum == 128002.5 && signbit(cells[0].untouched));
}

/* Row r adds to the rows from r to r + REACH, and no other call may be doing so. */
static void claim_rows(const uint64_t *slots, int64_t begin, int64_t end, int32_t streams) {
  count_call(slots, begin, end, streams);
  int64_t first = begin / probe.grid[1], last = (end - 1) / probe.grid[1] + REACH;
  for (int64_t row = first; row <= last; ++row)
    CHECK(adders[row]++ == 0);
  for (int64_t point = begin; point < end; ++point)
    *(float *)element(slots, point) += 1;
  for (int64_t row = first; row <= last; ++row)
    --adders[row];
}

static pthread_t launcher;

/* The rows at the ends may add to any, so they run alone on the thread that launched them. */
static void claim_all_from_ends(const uint64_t *slots, int64_t begin, int64_t end, int32_t streams) {
  int64_t rows = probe.grid[0];
  if (begin / probe.grid[1] >= REACH && (end - 1) / probe.grid[1] < rows - REACH) {
    claim_rows(slots, begin, end, streams);
    return;
  }
  for (int64_t row = 0; row < rows; ++row)
    CHECK(adders[row] == 0);
  claim_rows(slots, begin, end, streams);
  CHECK(pthread_equal(pthread_self(), launcher));
}

static void test_slabs(kc_stream *stream, int64_t rows, int64_t columns, kc_kernel_flag reach) {
  launcher = pthread_self();
  use_entry(reach == KC_KERNEL_HAS_ADD_REACH ? claim_rows : claim_all_from_ends, reach);
  probe.kernel.add_reach = REACH;
  float *cells = calloc(rows * columns, sizeof *cells);
  launch(stream, kc_array_of(cells, KC_F32, 2, SHAPE(rows, columns)), rows, columns);
  CHECK(exclusive_calls > 0 && atomic_calls == 0);
  for (int64_t i = 0; i < rows * columns; ++i)
    CHECK(cells[i] == 1);
  free(cells);
}

static void test_when_atomics_stay(kc_stream *stream) {
  static float cells[1 << 20];
  kc_array large = kc_array_of(cells, KC_F32, 2, SHAPE(1024, 1024));
  use_entry(count_call, 0);
  launch(stream, large, 4, 4);
  CHECK(exclusive_calls == 1 && atomic_calls == 0);
  launch(stream, large, 1024, 1024);
  CHECK(exclusive_calls == 1 && atomic_calls > 0);

  use_entry(count_call, 0);
  probe.parameters[2].dtype = KC_F16, probe.parameters[2].element_size = probe.parameters[2].element_alignment = 2;
  launch(stream, kc_array_of(cells, KC_F16, 2, SHAPE(2, 2)), 1024, 1024);
  probe.plan_allows_fast = false;
  launch(stream, kc_array_of(cells, KC_F16, 2, SHAPE(2, 2)), 4, 4);
  CHECK(exclusive_calls == 0);
}

enum { LAUNCHERS = 4, LAUNCHES = 200 };

/* Loses an update if another call runs between its read and its write. */
static void add_slowly(const uint64_t *slots, int64_t begin, int64_t end, UNUSED int32_t streams) {
  float *cell = (float *)element(slots, 0);
  float before = *cell;
  sched_yield();
  *cell = before + (float)(end - begin);
}

static void *launch_repeatedly(void *cell) {
  static float zero;
  kc_stream *stream = open_stream("cpu");
  for (int i = 0; i < LAUNCHES; ++i)
    CHECK_OK(
        probe_launch(stream, kc_array_of(&zero, KC_F32, 2, SHAPE(1, 1)), kc_array_of(cell, KC_F32, 2, SHAPE(1, 1))));
  kc_stream_destroy(stream);
  return NULL;
}

static void test_concurrent_launches_take_turns(void) {
  use_entry(add_slowly, 0);
  probe.grid = SHAPE(1, 1);
  float cell = 0;
  pthread_t launchers[LAUNCHERS];
  for (int i = 0; i < LAUNCHERS; ++i)
    CHECK(pthread_create(&launchers[i], NULL, launch_repeatedly, &cell) == 0);
  for (int i = 0; i < LAUNCHERS; ++i)
    pthread_join(launchers[i], NULL);
  CHECK(cell == LAUNCHERS * LAUNCHES);
}

static void run_in_reverse(void *user, int64_t count, kc_task *task, void *closure) {
  (void)user;
  while (count > 0)
    task(closure, --count);
}

int main(void) {
  setenv("KERNELC_THREADS", "4", 1);
  kc_stream *stream = open_stream("cpu");
  for (int round = 0; round < 2; ++round) {
    test_private_copies(stream, 1, 1);
    test_private_copies(stream, 7, 37);
    test_private_copies(stream, 3, 40001);
    test_structs(stream);
    for (int trial = 0; trial < 20; ++trial) {
      int64_t rows = random_between(32, MAX_ROWS);
      test_slabs(stream, rows, random_between(1, (1 << 20) / rows), KC_KERNEL_HAS_ADD_REACH);
      test_slabs(stream, rows, random_between(1, (1 << 20) / rows), KC_KERNEL_HAS_INNER_ADD_REACH);
    }
    test_when_atomics_stay(stream);
    CHECK_OK(kc_set_parallel_for(stream, run_in_reverse, NULL));
  }
  kc_stream_destroy(stream);
  test_concurrent_launches_take_turns();
}
