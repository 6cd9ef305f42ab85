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

/* With shorter programs, or after more full waves, a last wave that is not full does not repay a launch of its own. */
enum { SHORTEST_AXIS_WITH_TAIL = 256, MAX_WAVES_WITH_TAIL = 16 };
/* Adding up the slices takes as long as a shorter axis would gain. */
enum { SHORTEST_SLICED_AXIS = 8192 };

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

/* Partners wait for each other, which pays only where the cache has too many requests. */
static bool gains_from_pairs(const kci_call *call, const kc_cuda_entry *entry) {
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i)
    if (kci_splits_sectors(&entry->tensor_maps[i], call->slots))
      return true;
  return false;
}

/* One launch, or one of the two that share a grid. */
typedef struct piece {
  const kci_cuda_stream *cuda;
  kci_call *call;
  int64_t first, limit; /* Of the grid's points. Only an entry with a range can run less than all. */
  void *parameters[KC_MAX_SLOTS + KC_BAND_SLOTS + KC_MAX_TENSOR_MAPS];
  kci_cu_tensor_map maps[KC_MAX_TENSOR_MAPS];
} piece;

/* Puts them among the entry's parameters, if the arrays allow them all. */
static bool make_tensor_maps(piece *piece, const kc_cuda_entry *entry) {
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i) {
    piece->parameters[entry->parameter_count + i] = &piece->maps[i];
    if (!kci_make_tensor_map(&piece->maps[i], &entry->tensor_maps[i], piece->call->slots))
      return false;
  }
  return true;
}

static kci_cu_result enqueue(piece *piece, const kc_cuda_entry *entry, void *function, unsigned slices) {
  kci_call *call = piece->call;
  for (uint32_t i = 0; i < entry->parameter_count; ++i)
    piece->parameters[i] = &call->slots[entry->parameter_slots[i]];

  int64_t points[3], parts = kci_max(entry->parts, 1);
  fold_grid(call, entry, points);
  if (entry->range_slot) {
    call->slots[entry->range_slot] = piece->first * parts;
    call->slots[entry->range_slot + 1] = piece->limit * parts;
    points[0] = piece->limit - piece->first;
  }
  points[0] *= parts;
  kci_geometry geometry = kci_choose_geometry(entry, points, piece->cuda->multiprocessor_count);
  if (entry->band_slot)
    memcpy(&call->slots[entry->band_slot], geometry.band, sizeof geometry.band);
  kci_cu_launch launch = {.shared_bytes = entry->shared_bytes, .stream = piece->cuda->handle};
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
  if (entry->head_start && launch.attribute_count == 0)
    launch.blocks[0] = kci_min(launch.blocks[0], piece->cuda->multiprocessor_count);
  /* It returns sooner than cuLaunchKernel. */
  return kci_driver.cuLaunchKernelEx(&launch, function, piece->parameters, NULL);
}

static kci_cu_result enqueue_programs(piece *piece, const kci_cuda_functions *functions) {
  const kci_call *call = piece->call;
  const kc_cuda_entry *whole = &call->kernel->cuda_hopper, *split = &call->kernel->cuda_split;
  const kc_cuda_entry *fine = &call->kernel->cuda_fine;
  int64_t programs = piece->limit - piece->first, wave = piece->cuda->multiprocessor_count;
  /* Parts read more than the whole, so they pay only if half of the GPU would be idle. */
  int64_t few = wave / 2;
  uint64_t inner = kci_inner_length(whole, call->slots);
  /* Slices read different operands, which the cache serves more slowly. So parts are preferred while they can fill more
   * than half of the GPU. */
  int64_t most_parts = kci_max(kci_max(fine->parts, split->parts), 1);
  bool may_slice = inner >= SHORTEST_SLICED_AXIS && programs <= few / most_parts;
  unsigned slices = may_slice ? kci_choose_slices(&functions->hopper_room, programs) : 1;
  if (functions->fine && slices == 1 && programs <= wave / fine->parts && make_tensor_maps(piece, fine))
    return enqueue(piece, fine, functions->fine, 1);
  if (functions->split && programs <= few && make_tensor_maps(piece, split))
    return enqueue(piece, split, functions->split,
                   may_slice ? kci_choose_slices(&functions->split_room, programs * split->parts) : 1);
  if (!functions->hopper || call->point_count > INT32_MAX || !make_tensor_maps(piece, whole)) {
    if (functions->gather)
      KCI_CUDA_TRY(enqueue(piece, &call->kernel->cuda_gather, functions->gather, 1));
    return enqueue(piece, &call->kernel->cuda_fast, functions->fast, 1);
  }

  /* An entry with a head start runs in waves of one program for each multiprocessor. */
  int64_t last = programs % wave;
  bool has_tail = whole->head_start && split->range_slot && inner >= SHORTEST_AXIS_WITH_TAIL && programs > wave &&
                  programs < MAX_WAVES_WITH_TAIL * wave && last > 0 && last <= few;
  if (!has_tail)
    return enqueue(piece, whole, functions->hopper, slices);
  piece->limit -= last;
  KCI_CUDA_TRY(enqueue(piece, whole, functions->hopper, 1));
  piece->first = piece->limit;
  piece->limit += last;
  return enqueue_programs(piece, functions);
}

static kci_cu_result enqueue_best(const kci_cuda_stream *cuda, kci_call *call, const kci_cuda_functions *functions) {
  piece piece;
  piece.cuda = cuda;
  piece.call = call;
  piece.first = 0;
  piece.limit = call->point_count;
  int64_t points[3];
  fold_grid(call, &call->kernel->cuda_fast, points);
  call->slots[KC_SLOT_FAULT_RECORD] = cuda->fault_record;
  bool fast = functions->fast && call->fast && call->fast_for_cuda && (points[0] | points[1] | points[2]) <= INT32_MAX;
  if (fast && repays_fast_variant(call, functions))
    return enqueue_programs(&piece, functions);
  return enqueue(&piece, &call->kernel->cuda_general, functions->general, 1);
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
