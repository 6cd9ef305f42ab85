/* How a CPU launch is cut into chunks and shared among threads, and what becomes of its faults. */
#include "check.h"
#include "probe.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

enum { THREAD_COUNT = 4, MAX_POINTS = 400000, FLUSH_TO_ZERO = 0x8040 };

static kc_stream *stream;
static _Atomic int64_t counter;

/* Passes `visits` as the address of out. The test's entry stands in for both variants. */
static kc_status launch(kc_stream *on, uint8_t *visits, int64_t rows, int64_t columns) {
  static float cell;
  kc_array x = kc_array_of(&cell, KC_F32, 2, SHAPE(rows, columns));
  x.strides[0] = x.strides[1] = 0;
  kc_array out = x;
  out.data = visits ? (void *)visits : &cell;
  return probe_launch(on, x, out);
}

static void use_entry(kc_cpu_entry *entry, uint32_t cost) {
  probe.plan_allows_fast = false;
  probe.kernel.cpu_general[KC_CPU_V2] = entry;
  probe.kernel.cost = cost;
  counter = 0;
}

static void visit(const uint64_t *slots, int64_t begin, int64_t end, UNUSED int32_t streams) {
  CHECK(begin < end && end - begin <= 65536 && (_mm_getcsr() & FLUSH_TO_ZERO) == 0);
  for (int64_t point = begin; point < end; ++point)
    ++((uint8_t *)slots[PROBE_SLOT_OUT])[point];
}

static void check_coverage(kc_stream *on, int64_t rows, int64_t columns) {
  uint8_t *visits = calloc(rows * columns + 4, 1);
  CHECK_OK(launch(on, visits, rows, columns));
  int64_t point = 0;
  while (visits[point] == 1)
    ++point;
  CHECK(point == rows * columns && visits[point] == 0);
  free(visits);
}

static void test_every_point_runs_once(void) {
  setenv("KERNELC_THREADS", "1", 1);
  kc_stream *serial = open_stream("cpu");
  for (int trial = 0; trial < 300; ++trial) {
    use_entry(visit, (uint32_t)random_between(0, 1 << random_between(0, 14)));
    int64_t columns = random_between(1, 1 << random_between(0, 18));
    check_coverage(trial % 4 ? stream : serial, random_between(1, MAX_POINTS / columns), columns);
  }
  kc_stream_destroy(serial);
}

/* Ends only once all the threads have been in it, and needs a large stack. */
static void meet(const uint64_t *slots, int64_t begin, int64_t end, UNUSED int32_t streams) {
  (void)slots, (void)begin, (void)end;
  volatile char locals[4 << 20];
  locals[0] = 1;
  counter += locals[0];
  while (counter < THREAD_COUNT)
    sched_yield();
}

static void test_all_threads_work(void) {
  use_entry(meet, 10000);
  CHECK_OK(launch(stream, NULL, 1, 32 * THREAD_COUNT));
  CHECK(counter == THREAD_COUNT);
}

static void test_sleeping_workers_wake(void) {
  usleep(20000);
  test_all_threads_work();
}

static void *launch_often(void *unused) {
  for (int i = 0; i < 200; ++i)
    check_coverage(stream, 7, 301);
  return unused;
}

static void test_concurrent_launches(void) {
  use_entry(visit, 1000);
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i)
    CHECK(pthread_create(&threads[i], NULL, launch_often, NULL) == 0);
  for (int i = 0; i < 3; ++i)
    pthread_join(threads[i], NULL);
}

static void test_fork(void) {
  pid_t child = fork();
  if (child == 0) {
    test_all_threads_work();
    exit(EXIT_SUCCESS);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void test_flush_to_zero_is_suspended(void) {
  use_entry(visit, 1000);
  unsigned state = _mm_getcsr();
  _mm_setcsr(state | FLUSH_TO_ZERO);
  check_coverage(stream, 1, 1);
  check_coverage(stream, 100, 100);
  CHECK((_mm_getcsr() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO);
  _mm_setcsr(state);
}

static void fault(const uint64_t *slots, int64_t begin, int64_t end, UNUSED int32_t streams) {
  (void)begin, (void)end;
  probe_fault(slots, -(int64_t)slots[PROBE_SLOT_X + 1]);
  ++counter;
}

static void test_faults(void) {
  use_entry(fault, 1000);
  CHECK_OK(launch(stream, NULL, 1 << 20, 1 << 20));
  CHECK(counter <= THREAD_COUNT);
  CHECK_OK(launch(stream, NULL, 1, 1));
  use_entry(visit, 1000);
  check_coverage(stream, 100, 100);
  CHECK(kc_sync(stream) == KC_ERROR_FAULT);
  CHECK(strcmp(kc_last_error(), "probe.kc:1:2: index -1048576 is outside 18446744073709551615 {}") == 0);
  CHECK_OK(kc_sync(stream));
}

static void run_backwards(void *user, int64_t count, kc_task *task, void *closure) {
  *(int64_t *)user += count;
  while (count > 0)
    task(closure, --count);
}

static void test_own_parallel_for(void) {
  int64_t task_count = 0;
  use_entry(visit, 1000);
  CHECK_OK(kc_set_parallel_for(stream, run_backwards, &task_count));
  check_coverage(stream, 100, 100);
  CHECK(task_count > THREAD_COUNT);
  task_count = 0;
  CHECK_OK(kc_set_parallel_for(stream, NULL, NULL));
  check_coverage(stream, 100, 100);
  CHECK(task_count == 0);
}

int main(void) {
  setenv("KERNELC_THREADS", "4", 1);
  stream = open_stream("cpu");
  probe_reset();
  test_every_point_runs_once();
  test_all_threads_work();
  test_sleeping_workers_wake();
  test_concurrent_launches();
  test_fork();
  test_flush_to_zero_is_suspended();
  test_faults();
  test_own_parallel_for();
  kc_stream_destroy(stream);
}
