#include "pool.h"

#include "cpu_stream.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#include <x86intrin.h>

enum {
  WORKER_STACK_BYTES = 8 << 20, /* SIMD lanes multiply a kernel's local arrays. */
  SPIN_CYCLES = 200000,         /* About 70 microseconds: long enough to bridge the gap between two launches. */
};

/* It lives on the stack of the thread that posted it, which stays until the last helper has left. */
typedef struct job {
  kci_chunk_function *run_chunk;
  void *closure;
  int64_t count;
  int max_helpers;
  struct job *next;
  _Atomic uint64_t helpers; /* Changed under the mutex. */
  _Alignas(64) _Atomic int64_t next_chunk;
} job;

typedef struct pool_state {
  pthread_mutex_t mutex;
  pthread_cond_t posted;
  pthread_cond_t helper_left;
  job *jobs;
  int sleeper_count;
  int worker_count;
  bool stopping;
  _Atomic uint64_t generation; /* Advances, under the mutex, when idle workers should look again. */
} pool_state;

#define EMPTY_POOL                                                                                                     \
  {.mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,                                                                     \
   .posted = PTHREAD_COND_INITIALIZER,                                                                                 \
   .helper_left = PTHREAD_COND_INITIALIZER}

static pool_state pool = EMPTY_POOL;
static pthread_t workers[KCI_MAX_THREADS];

static void lock(void) { pthread_mutex_lock(&pool.mutex); }

static void unlock(void) { pthread_mutex_unlock(&pool.mutex); }

/* Spins for a short while, or until whether `word` equals `value` is as wanted. */
static void spin_until(const _Atomic uint64_t *word, uint64_t value, bool equal) {
  uint64_t start = __rdtsc();
  while ((atomic_load_explicit(word, memory_order_relaxed) == value) != equal && __rdtsc() - start < SPIN_CYCLES)
    _mm_pause();
}

static void run_chunks(job *job) {
  for (;;) {
    int64_t index = atomic_fetch_add_explicit(&job->next_chunk, 1, memory_order_relaxed);
    if (index >= job->count)
      return;
    if (!job->run_chunk(job->closure, index))
      atomic_store_explicit(&job->next_chunk, job->count, memory_order_relaxed);
  }
}

/* Workers. These functions are entered and left with the mutex held. */

static job *find_job(void) {
  job *job = pool.jobs;
  while (job && (job->helpers >= (uint64_t)job->max_helpers || job->next_chunk >= job->count))
    job = job->next;
  return job;
}

static void help_with(job *job) {
  ++job->helpers;
  unlock();
  run_chunks(job);
  lock();
  if (--job->helpers == 0)
    pthread_cond_broadcast(&pool.helper_left);
}

static void wait_for_news(void) {
  uint64_t seen = pool.generation;
  unlock();
  spin_until(&pool.generation, seen, false);
  lock();
  if (pool.generation != seen)
    return;
  ++pool.sleeper_count;
  pthread_cond_wait(&pool.posted, &pool.mutex);
  --pool.sleeper_count;
}

static void *work(void *unused) {
  (void)unused;
  lock();
  while (!pool.stopping) {
    job *job = find_job();
    if (job)
      help_with(job);
    else
      wait_for_news();
  }
  unlock();
  return NULL;
}

/* The pool's life */

/* The application's signals are not for our threads, but a crash must still reach its handler. */
static sigset_t asynchronous_signals(void) {
  static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
  sigset_t signals;
  sigfillset(&signals);
  for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; ++i)
    sigdelset(&signals, synchronous[i]);
  return signals;
}

static void start_workers(int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
  sigset_t blocked = asynchronous_signals();
  pthread_attr_setsigmask_np(&attributes, &blocked);
  /* The caller may be pinned to one core, which its workers would inherit. */
  cpu_set_t cores;
  if (sched_getaffinity(getpid(), sizeof cores, &cores) == 0)
    pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
  while (pool.worker_count < count && pthread_create(&workers[pool.worker_count], &attributes, work, NULL) == 0)
    pthread_setname_np(workers[pool.worker_count++], "kernelc");
  pthread_attr_destroy(&attributes);
}

/* A child has none of its parent's threads. */
static void forget_workers(void) { pool = (pool_state)EMPTY_POOL; }

__attribute__((constructor)) static void prepare_for_fork(void) { pthread_atfork(NULL, NULL, forget_workers); }

/* No worker may outlive the library's code at dlclose. At exit, another thread's launch is not waited for. */
__attribute__((destructor)) static void stop_workers(void) {
  lock();
  pool.stopping = true;
  ++pool.generation;
  pthread_cond_broadcast(&pool.posted);
  int idle_count = pool.jobs ? 0 : pool.worker_count;
  unlock();
  for (int i = 0; i < idle_count; ++i)
    pthread_join(workers[i], NULL);
}

/* Callers */

static void post(job *job) {
  lock();
  if (pool.worker_count < job->max_helpers && !pool.stopping)
    start_workers(job->max_helpers);
  job->next = pool.jobs;
  pool.jobs = job;
  int sleeper_count = pool.sleeper_count;
  ++pool.generation;
  unlock();
  if (job->max_helpers >= sleeper_count)
    pthread_cond_broadcast(&pool.posted);
  else
    for (int i = 0; i < job->max_helpers; ++i)
      pthread_cond_signal(&pool.posted);
}

static void retire(job *done) {
  spin_until(&done->helpers, 0, true);
  lock();
  while (done->helpers > 0)
    pthread_cond_wait(&pool.helper_left, &pool.mutex);
  job **link = &pool.jobs;
  while (*link != done)
    link = &(*link)->next;
  *link = done->next;
  unlock();
}

void kci_pool_run(int thread_count, int64_t count, kci_chunk_function *run_chunk, void *closure) {
  int max_helpers = (count < thread_count ? (int)count : thread_count) - 1;
  job job = {.run_chunk = run_chunk, .closure = closure, .count = count, .max_helpers = max_helpers};
  if (max_helpers <= 0) {
    run_chunks(&job);
    return;
  }
  post(&job);
  run_chunks(&job);
  retire(&job);
}
