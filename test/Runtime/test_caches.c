/* What a CPU launch does for the caches: when its stores may go past them, and how many rows a call gets. */
#include "check.h"
#include "probe.h"
#include "stream.h"

enum { COLUMNS = 4096, MAX_ROWS = 4096, MAX_POINTS_PER_CALL = 1 << 16 };

static float *memory;

static void launch(kc_stream *stream, int64_t rows) {
  CHECK_OK(probe_launch(stream, kc_array_of(memory, KC_F32, 2, SHAPE(rows, COLUMNS)),
                        kc_array_of(memory + (size_t)MAX_ROWS * COLUMNS, KC_F32, 2, SHAPE(rows, COLUMNS))));
}

static bool streams(kc_stream *stream, int64_t rows) {
  launch(stream, rows);
  return probe.streams;
}

static void test_only_large_launches_stream(kc_stream *stream) {
  probe_reset();
  stream->cpu.streams_well = true;
  CHECK(streams(stream, MAX_ROWS));
  CHECK(!streams(stream, MAX_ROWS / 2));

  /* A few points touch little, however large the arrays are. */
  probe.grid = SHAPE(1, COLUMNS);
  CHECK(!streams(stream, MAX_ROWS));
  probe.grid = NULL;

  probe.parameters[1].use = 0;
  CHECK(!streams(stream, MAX_ROWS));

  probe_reset();
  stream->cpu.streams_well = false;
  CHECK(!streams(stream, MAX_ROWS));
}

static _Atomic int64_t first_call_points, point_count;

static void count_points(UNUSED const uint64_t *slots, int64_t begin, int64_t end, UNUSED int32_t streams) {
  if (begin == 0)
    first_call_points = end;
  point_count += end - begin;
}

static int64_t points_of_a_call(kc_stream *stream, int64_t rows) {
  point_count = 0;
  launch(stream, rows);
  CHECK(point_count == rows * COLUMNS);
  return first_call_points;
}

static void test_bands(kc_stream *stream) {
  probe_reset();
  for (kc_cpu_arch arch = KC_CPU_V2; arch < KC_CPU_ARCH_COUNT; ++arch)
    probe.kernel.cpu_fast[arch] = probe.kernel.cpu_general[arch] = count_points;
  CHECK(points_of_a_call(stream, 1001) <= MAX_POINTS_PER_CALL);
  probe.kernel.flags |= KC_KERNEL_TAKES_BANDS;
  CHECK(points_of_a_call(stream, 1001) == (int64_t)64 * COLUMNS);

  /* Only the fast variant runs a band column by column. */
  probe.plan_allows_fast = false;
  CHECK(points_of_a_call(stream, 1001) <= MAX_POINTS_PER_CALL);
}

int main(void) {
  memory = calloc((size_t)2 * MAX_ROWS * COLUMNS, sizeof(float));
  for (const char *const *threads = (const char *[]){"1", "3", NULL}; *threads; ++threads) {
    setenv("KERNELC_THREADS", *threads, 1);
    kc_stream *stream = open_stream("cpu");
    test_only_large_launches_stream(stream);
    test_bands(stream);
    kc_stream_destroy(stream);
  }
  free(memory);
}
