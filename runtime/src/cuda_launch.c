/* Queues a kernel on a GPU. Once the module is loaded, this takes no lock and allocates nothing. */
#include "call.h"
#include "cuda_geometry.h"
#include "cuda_module.h"
#include "cuda_tensor_map.h"
#include "launch.h"

#include <string.h>

static void fold_grid(const kci_call *call, int64_t points[3]) {
  points[0] = points[1] = points[2] = 1;
  uint32_t rank = call->kernel->grid_rank;
  for (uint32_t from_last = 0; from_last < rank; ++from_last)
    points[from_last < 2 ? from_last : 2] *= call->grid[rank - 1 - from_last];
}

static bool make_tensor_maps(const kci_call *call, kci_cu_tensor_map *maps) {
  for (uint32_t i = 0; i < call->kernel->tensor_map_count; ++i) {
    if (!kci_make_tensor_map(&maps[i], &call->kernel->tensor_maps[i], call->slots))
      return false;
  }
  return true;
}

static kc_status enqueue(const kci_cuda_stream *cuda, kci_call *call, const kci_cuda_functions *functions) {
  void *previous = kci_cuda_enter(cuda);
  int64_t points[3];
  fold_grid(call, points);
  bool fast = functions->fast && call->fast && call->fast_for_cuda && (points[0] | points[1] | points[2]) <= INT32_MAX;
  const kc_cuda_entry *entry = fast ? &call->kernel->cuda_fast : &call->kernel->cuda_general;
  void *function = fast ? functions->fast : functions->general;

  void *parameters[KC_MAX_SLOTS + KC_MAX_TENSOR_MAPS];
  kci_cu_tensor_map maps[KC_MAX_TENSOR_MAPS];
  if (fast && functions->hopper && make_tensor_maps(call, maps)) {
    entry = &call->kernel->cuda_hopper;
    function = functions->hopper;
    for (uint32_t i = 0; i < call->kernel->tensor_map_count; ++i)
      parameters[entry->parameter_count + i] = &maps[i];
  }
  call->slots[KC_SLOT_FAULT_RECORD] = cuda->fault_record;
  for (uint32_t i = 0; i < entry->parameter_count; ++i)
    parameters[i] = &call->slots[entry->parameter_slots[i]];

  kci_geometry geometry = kci_choose_geometry(entry, points, cuda->multiprocessor_count);
  kci_cu_launch launch = {.shared_bytes = entry->shared_bytes, .stream = cuda->handle};
  memcpy(launch.blocks, geometry.blocks, sizeof launch.blocks);
  memcpy(launch.threads, geometry.threads, sizeof launch.threads);
  /* It returns sooner than cuLaunchKernel. */
  kci_cu_result result = kci_driver.cuLaunchKernelEx(&launch, function, parameters, NULL);
  kci_cuda_leave(cuda, previous);
  return kci_cuda_status(result, "launch", call->kernel->name);
}

kc_status kci_cuda_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  const kc_module_info *module = kernel->module;
  KCI_TRY(kci_cuda_check_target(stream, kernel));
  const kci_cuda_module *loaded;
  KCI_TRY(kci_cuda_load(&stream->cuda, module, &loaded));

  kci_call call;
  KCI_TRY(kci_prepare_call(&call, stream, kernel, arguments, loaded->global_addresses));
  return call.point_count > 0 ? enqueue(&stream->cuda, &call, &loaded->kernels[kernel - module->kernels]) : KC_OK;
}
