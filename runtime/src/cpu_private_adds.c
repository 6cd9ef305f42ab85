/* Gives each thread its own copy of the small arrays that a kernel adds to, so that it needs no atomics. */
#include "cpu_run.h"

#include <stdlib.h>
#include <string.h>

enum {
  MAX_ARRAYS = 16,
  MAX_TOTAL_BYTES = 256 << 20,
  COPY_ALIGNMENT = 128, /* Two cache lines, which the CPU fetches together. */
  MIN_COST_PER_BYTE = 2,
  MERGE_SLICE_BYTES = 1 << 17,
};

typedef struct shared_array {
  const kc_parameter_info *parameter;
  kc_array view;
  size_t slot;
  size_t offset; /* In a worker's memory. */
} shared_array;

typedef struct private_run {
  const kci_run *run;
  shared_array arrays[MAX_ARRAYS];
  int array_count;
  size_t slot_count;
  size_t worker_bytes;
  char *memory;
  int64_t slice_count;
  _Atomic int64_t next_chunk;
  _Atomic int64_t workers_started; /* A worker that finds no chunk left takes no memory. */
} private_run;

static bool can_merge(const kc_parameter_info *parameter) {
  for (uint32_t i = 0; i < parameter->field_count; ++i) {
    if (kci_is_half(parameter->fields[i].dtype))
      return false;
  }
  return !kci_is_half(parameter->dtype);
}

static bool add_array(private_run *job, const kc_parameter_info *parameter, const kc_array *array) {
  kc_array view = kci_view_as(parameter, array);
  size_t bytes = kci_is_absent(parameter, array) ? 0 : kci_packed_bytes(&view);
  if (bytes == 0)
    return true;
  if (bytes > MAX_TOTAL_BYTES || job->array_count == MAX_ARRAYS || !can_merge(parameter))
    return false;
  job->arrays[job->array_count++] = (shared_array){parameter, view, job->slot_count, job->worker_bytes};
  job->worker_bytes += kci_divide_up((int64_t)bytes, COPY_ALIGNMENT) * COPY_ALIGNMENT;
  return true;
}

static bool find_arrays(private_run *job, const void *const *arguments) {
  const kc_kernel_info *kernel = job->run->call->kernel;
  job->slot_count = KC_SLOT_FIRST_PARAMETER;
  for (uint32_t i = 0; i < kernel->parameter_count; ++i) {
    const kc_parameter_info *parameter = &kernel->parameters[i];
    if ((parameter->use & KC_USE_SHARED_ADDS) && !add_array(job, parameter, arguments[i]))
      return false;
    job->slot_count += kci_slot_count(parameter);
  }
  return true;
}

static kc_array copy_of(const private_run *job, const shared_array *array, int64_t worker) {
  return kci_packed_like(job->memory + worker * job->worker_bytes + array->offset, &array->view);
}

static void start_worker(private_run *job, uint64_t *slots) {
  int64_t worker = job->workers_started++;
  memset(job->memory + worker * job->worker_bytes, 0, job->worker_bytes);
  memcpy(slots, job->run->call->slots, job->slot_count * sizeof *slots);
  slots[KC_SLOT_EXCLUSIVE] = 1;
  for (int i = 0; i < job->array_count; ++i) {
    const shared_array *array = &job->arrays[i];
    kc_array copy = copy_of(job, array, worker);
    slots[array->slot] = (uintptr_t)copy.data;
    for (int axis = 0; axis < copy.rank; ++axis)
      slots[array->slot + 1 + copy.rank + axis] = (uint64_t)copy.strides[axis] / array->parameter->element_alignment;
  }
}

static bool work(void *closure, int64_t unused) {
  (void)unused;
  private_run *job = closure;
  int64_t chunk_count = kci_chunk_count(job->run);
  int64_t chunk = job->next_chunk++;
  if (chunk >= chunk_count)
    return false;
  uint64_t slots[KC_MAX_SLOTS];
  start_worker(job, slots);
  while (chunk < chunk_count && kci_run_chunk(job->run, slots, chunk))
    chunk = job->next_chunk++;
  return false;
}

/* Narrows an array to one of `count` parts of its longest axis. False if that part is empty. */
static bool narrow(kc_array *array, int64_t part, int64_t count) {
  if (array->rank == 0)
    return part == 0;
  int axis = 0;
  for (int other = 1; other < array->rank && array->shape[axis] < count; ++other)
    axis = array->shape[other] > array->shape[axis] ? other : axis;
  int64_t begin = array->shape[axis] * part / count, end = array->shape[axis] * (part + 1) / count;
  array->data = (char *)array->data + begin * array->strides[axis];
  array->shape[axis] = end - begin;
  return begin < end;
}

static void add_fields(const kc_parameter_info *parameter, const kc_array *to, const kc_array *from) {
  bool is_struct = parameter->dtype == KC_STRUCT;
  for (uint32_t i = 0; i < (is_struct ? parameter->field_count : 1); ++i) {
    kci_sum sum = kci_plan_sum(to, from, is_struct ? parameter->fields[i] : (kc_field_info){0, parameter->dtype, 1});
    kci_add_on_host(&sum);
  }
}

static bool merge_slice(void *closure, int64_t slice) {
  const private_run *job = closure;
  for (int i = 0; i < job->array_count; ++i) {
    const shared_array *array = &job->arrays[i];
    kc_array to = array->view;
    if (!narrow(&to, slice, job->slice_count))
      continue;
    for (int64_t worker = 0; worker < job->workers_started; ++worker) {
      kc_array from = copy_of(job, array, worker);
      narrow(&from, slice, job->slice_count);
      add_fields(array->parameter, &to, &from);
    }
  }
  return true;
}

static void merge(private_run *job) {
  int64_t bytes = job->workers_started * (int64_t)job->worker_bytes;
  job->slice_count = kci_max(kci_min(bytes / MERGE_SLICE_BYTES, job->run->cpu->thread_count), 1);
  if (job->slice_count == 1)
    merge_slice(job, 0);
  else
    kci_share_out(job->run->cpu, job->slice_count, merge_slice, job);
}

static bool pays(const kci_call *call, int64_t bytes) {
  return bytes <= MAX_TOTAL_BYTES && bytes * MIN_COST_PER_BYTE / kci_max(call->kernel->cost, 1) <= call->point_count;
}

bool kci_run_with_private_adds(const kci_run *run, const void *const *arguments) {
  private_run job = {.run = run};
  if (!find_arrays(&job, arguments))
    return false;
  int64_t worker_count = kci_min(run->cpu->thread_count, kci_chunk_count(run));
  int64_t bytes = worker_count * (int64_t)job.worker_bytes;
  if (!pays(run->call, bytes))
    return false;
  job.memory = aligned_alloc(COPY_ALIGNMENT, (size_t)kci_max(bytes, COPY_ALIGNMENT));
  if (!job.memory)
    return false;
  kci_share_out(run->cpu, worker_count, work, &job);
  merge(&job);
  free(job.memory);
  return true;
}
