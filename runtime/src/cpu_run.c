#include "cpu_run.h"

bool kci_run_chunk(const kci_run *run, const uint64_t *slots, int64_t index) {
  int64_t begin = index * run->chunk_points;
  int64_t end = begin + kci_min(run->chunk_points, run->call->point_count - begin);
  while (begin < end) {
    if (__atomic_load_n(&run->call->fault.claimed, __ATOMIC_RELAXED))
      return false;
    int64_t points = kci_min(end - begin, run->points_per_call);
    kci_run_points(run, slots, begin, begin + points);
    begin += points;
  }
  return true;
}

typedef struct task {
  kci_chunk_function *function;
  void *closure;
} task;

static void run_task(void *closure, int64_t index) {
  const task *task = closure;
  task->function(task->closure, index);
}

void kci_share_out(const kci_cpu_stream *cpu, int64_t count, kci_chunk_function *function, void *closure) {
  if (cpu->parallel_for)
    cpu->parallel_for(cpu->parallel_for_user, count, run_task, &(task){function, closure});
  else
    kci_pool_run(cpu->thread_count, count, function, closure);
}
