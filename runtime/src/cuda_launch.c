/* Queues a kernel on a GPU. Once the module is loaded, this takes no lock and allocates nothing. */
#include "call.h"
#include "cuda_geometry.h"
#include "cuda_module.h"
#include "cuda_tensor_map.h"
#include "launch.h"

#include <string.h>

/* On a smaller grid the general variant's atomics take less time than a second launch. That is the crossover of a
 * 7-point stencil on Hopper. */
enum { FEWEST_GATHERED_POINTS = 1 << 19 };

/* With fewer of both, tile programs fill the GPU better one by one, as the general variant runs them. The fast one also
 * relies on there being a whole batch. */
enum { FEWEST_BATCHES = 1 << 9, FEWEST_BATCHED_POINTS = 1 << 13 };

static bool repays_fast_variant(const kci_call *call, const kci_cuda_functions *functions) {
  const kc_cuda_entry *fast = &call->kernel->cuda_fast;
  if (fast->threads_per_point > 1 && fast->points_per_thread > 1)
    return call->point_count >= (int64_t)FEWEST_BATCHES * fast->points_per_thread ||
           call->point_count >= FEWEST_BATCHED_POINTS;
  return !functions->gather || call->point_count >= FEWEST_GATHERED_POINTS;
}

static void fold_grid(const kci_call *call, const kc_cuda_entry *entry, int64_t points[3]) {
  points[0] = points[1] = points[2] = 1;
  uint32_t rank = call->kernel->grid_rank, last = entry->flat ? 0 : 2;
  for (uint32_t from_last = 0; from_last < rank; ++from_last)
    points[from_last < last ? from_last : last] *= call->grid[rank - 1 - from_last];
}

/* Puts them among the entry's parameters, if the arrays allow them all. */
static bool make_tensor_maps(const kci_call *call, const kc_cuda_entry *entry, kci_cu_tensor_map *maps,
                             void **parameters) {
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i) {
    parameters[entry->parameter_count + i] = &maps[i];
    if (!kci_make_tensor_map(&maps[i], &entry->tensor_maps[i], call->slots))
      return false;
  }
  return true;
}

/* Partners wait for each other, which pays only where the cache has too many requests. */
static bool gains_from_pairs(const kci_call *call, const kc_cuda_entry *entry) {
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i)
    if (kci_splits_sectors(&entry->tensor_maps[i], call->slots))
      return true;
  return false;
}

/* `parameters` has room for the entry's own. */
static kci_cu_result enqueue(const kci_cuda_stream *cuda, kci_call *call, const int64_t points[3],
                             const kc_cuda_entry *entry, void *function, unsigned slices, void **parameters) {
  for (uint32_t i = 0; i < entry->parameter_count; ++i)
    parameters[i] = &call->slots[entry->parameter_slots[i]];

  kci_geometry geometry = kci_choose_geometry(entry, points, cuda->multiprocessor_count);
  if (entry->band_slot)
    memcpy(&call->slots[entry->band_slot], geometry.band, sizeof geometry.band);
  kci_cu_launch launch = {.shared_bytes = entry->shared_bytes, .stream = cuda->handle};
  memcpy(launch.blocks, geometry.blocks, sizeof launch.blocks);
  memcpy(launch.threads, geometry.threads, sizeof launch.threads);
  kci_cu_launch_attribute cluster = {KCI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {1, 1, slices}};
  launch.blocks[2] *= slices;
  if (slices == 1 && (entry->clusters & KC_CLUSTERS_PAIR) && launch.blocks[0] > 1 && launch.blocks[0] < INT32_MAX &&
      gains_from_pairs(call, entry)) {
    launch.blocks[0] += launch.blocks[0] % 2;
    cluster.value[0] = 2;
  }
  launch.attributes = &cluster;
  launch.attribute_count = cluster.value[0] * slices > 1;
  /* It returns sooner than cuLaunchKernel. */
  return kci_driver.cuLaunchKernelEx(&launch, function, parameters, NULL);
}

static kci_cu_result enqueue_best(const kci_cuda_stream *cuda, kci_call *call, const kci_cuda_functions *functions) {
  const kc_kernel_info *kernel = call->kernel;
  int64_t points[3];
  fold_grid(call, &kernel->cuda_fast, points);
  call->slots[KC_SLOT_FAULT_RECORD] = cuda->fault_record;
  void *parameters[KC_MAX_SLOTS + KC_BAND_SLOTS + KC_MAX_TENSOR_MAPS];
  bool fast = functions->fast && call->fast && call->fast_for_cuda && (points[0] | points[1] | points[2]) <= INT32_MAX;
  if (!fast || !repays_fast_variant(call, functions)) {
    fold_grid(call, &kernel->cuda_general, points);
    return enqueue(cuda, call, points, &kernel->cuda_general, functions->general, 1, parameters);
  }

  kci_cu_tensor_map maps[KC_MAX_TENSOR_MAPS];
  unsigned slices = kci_choose_slices(&functions->hopper_room, &kernel->cuda_hopper, call->slots, call->point_count);
  /* The parts read more than the whole, so they pay only if half of the GPU would be idle. Slices beat two waves of
   * them. */
  if (functions->split && call->point_count <= cuda->multiprocessor_count / 2) {
    const kc_cuda_entry *split = &kernel->cuda_split;
    int64_t parts = call->point_count * split->parts;
    if ((slices == 1 || parts <= cuda->multiprocessor_count) && make_tensor_maps(call, split, maps, parameters)) {
      points[0] *= split->parts;
      slices = kci_choose_slices(&functions->split_room, split, call->slots, parts);
      return enqueue(cuda, call, points, split, functions->split, slices, parameters);
    }
  }
  if (functions->hopper && make_tensor_maps(call, &kernel->cuda_hopper, maps, parameters))
    return enqueue(cuda, call, points, &kernel->cuda_hopper, functions->hopper, slices, parameters);
  if (functions->gather)
    KCI_CUDA_TRY(enqueue(cuda, call, points, &kernel->cuda_gather, functions->gather, 1, parameters));
  return enqueue(cuda, call, points, &kernel->cuda_fast, functions->fast, 1, parameters);
}

kc_status kci_cuda_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  const kc_module_info *module = kernel->module;
  KCI_TRY(kci_cuda_check_target(stream, kernel));
  const kci_cuda_module *loaded;
  KCI_TRY(kci_cuda_load(&stream->cuda, module, &loaded));

  kci_call call;
  KCI_TRY(kci_prepare_call(&call, stream, kernel, arguments, loaded->global_addresses));
  if (call.point_count == 0)
    return KC_OK;
  void *previous = kci_cuda_enter(&stream->cuda);
  kci_cu_result result = enqueue_best(&stream->cuda, &call, &loaded->kernels[kernel - module->kernels]);
  kci_cuda_leave(&stream->cuda, previous);
  return kci_cuda_status(result, "launch", kernel->name);
}
