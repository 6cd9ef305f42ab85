/* Queues a kernel on a GPU. Once the module is loaded, this takes no lock and allocates nothing. */
#include "cuda_products.h"
#include "launch.h"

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

static kci_cu_result enqueue_best(const kci_cuda_stream *cuda, kci_call *call, const kci_cuda_functions *functions) {
  kci_piece piece;
  piece.cuda = cuda;
  piece.call = call;
  piece.first = 0;
  piece.limit = call->point_count;
  int64_t points[3];
  kci_fold_grid(call, &call->kernel->cuda_fast, points);
  call->slots[KC_SLOT_FAULT_RECORD] = cuda->fault_record;
  bool fast = functions->fast && call->fast && call->fast_for_cuda && (points[0] | points[1] | points[2]) <= INT32_MAX;
  if (!fast || !repays_fast_variant(call, functions))
    return kci_enqueue(&piece, &call->kernel->cuda_general, functions->general, 1);
  kci_cu_result result;
  if (call->kernel->cuda_tiling_count > 0 && kci_enqueue_product(&piece, functions, &result))
    return result;
  if (functions->gather)
    KCI_CUDA_TRY(kci_enqueue(&piece, &call->kernel->cuda_gather, functions->gather, 1));
  return kci_enqueue(&piece, &call->kernel->cuda_fast, functions->fast, 1);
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
