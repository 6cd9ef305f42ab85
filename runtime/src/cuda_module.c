#include "cuda_module.h"

#include <pthread.h>
#include <stdlib.h>

enum { HOPPER_MAJOR_VERSION = 9 };

typedef struct loading {
  const kc_module_info *module;
  kci_cuda_module *result;
} loading;

static const kci_cuda_module *first_of(const kc_module_info *module) {
  return __atomic_load_n(module->state, __ATOMIC_ACQUIRE);
}

static const kci_cuda_module *find(const kci_cuda_stream *cuda, const kc_module_info *module) {
  const kci_cuda_module *loaded = first_of(module);
  while (loaded && loaded->context_id != cuda->context_id)
    loaded = loaded->next;
  return loaded;
}

/* Asking for the function makes the driver load it now, even if it is set to load lazily. */
static kci_cu_result load_function(void *library, const kc_cuda_entry *entry, void **function) {
  void *kernel;
  KCI_CUDA_TRY(kci_driver.cuLibraryGetKernel(&kernel, library, entry->symbol));
  KCI_CUDA_TRY(kci_driver.cuKernelGetFunction(function, kernel));
  if (entry->shared_bytes == 0)
    return KCI_CUDA_SUCCESS;
  return kci_driver.cuFuncSetAttribute(*function, KCI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)entry->shared_bytes);
}

/* Even on Hopper an entry for it is missing if the driver was told to compile the PTX. */
static kci_cu_result get_function(void *library, const kc_cuda_entry *entry, void **function) {
  if (!entry->symbol)
    return KCI_CUDA_SUCCESS;
  if (!entry->for_hopper)
    return load_function(library, entry, function);
  int device, major;
  KCI_CUDA_TRY(kci_driver.cuCtxGetDevice(&device));
  KCI_CUDA_TRY(kci_driver.cuDeviceGetAttribute(&major, KCI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  kci_cu_result result = major == HOPPER_MAJOR_VERSION ? load_function(library, entry, function) : KCI_CUDA_SUCCESS;
  return result == KCI_CUDA_ERROR_NOT_FOUND ? KCI_CUDA_SUCCESS : result;
}

static kci_cu_result get_handles(const kc_module_info *module, kci_cuda_module *loaded) {
  for (uint32_t i = 0; i < module->kernel_count; ++i) {
    const kc_kernel_info *kernel = &module->kernels[i];
    kci_cuda_functions *functions = &loaded->kernels[i];
    KCI_CUDA_TRY(get_function(loaded->library, &kernel->cuda_fast, &functions->fast));
    KCI_CUDA_TRY(get_function(loaded->library, &kernel->cuda_general, &functions->general));
    KCI_CUDA_TRY(get_function(loaded->library, &kernel->cuda_gather, &functions->gather));
    for (uint32_t k = 0; k < kernel->cuda_tiling_count; ++k) {
      KCI_CUDA_TRY(get_function(loaded->library, &kernel->cuda_tilings[k], &functions->tilings[k]));
      kci_measure_slice_room(&functions->rooms[k], &kernel->cuda_tilings[k], functions->tilings[k]);
    }
  }
  for (uint32_t i = 0; i < module->global_count; ++i) {
    const char *symbol = module->globals[i].cuda_symbol;
    size_t bytes;
    if (symbol)
      KCI_CUDA_TRY(kci_driver.cuLibraryGetGlobal(&loaded->global_addresses[i], &bytes, loaded->library, symbol));
  }
  return KCI_CUDA_SUCCESS;
}

static kci_cu_result load_in_context(void *closure) {
  const kc_module_info *module = ((loading *)closure)->module;
  kci_cuda_module *loaded = ((loading *)closure)->result;
  if (loaded->next) {
    loaded->library = loaded->next->library;
    return get_handles(module, loaded);
  }
  KCI_CUDA_TRY(kci_driver.cuLibraryLoadData(&loaded->library, module->fatbin, NULL, NULL, 0, NULL, NULL, 0));
  kci_cu_result result = get_handles(module, loaded);
  if (result != KCI_CUDA_SUCCESS)
    kci_driver.cuLibraryUnload(loaded->library);
  return result;
}

static kc_status add_context(const kci_cuda_stream *cuda, const kc_module_info *module) {
  kci_cuda_module *loaded = calloc(1, sizeof *loaded + module->kernel_count * sizeof *loaded->kernels +
                                          module->global_count * sizeof *loaded->global_addresses);
  if (!loaded)
    return kci_fail(KC_ERROR_OUT_OF_MEMORY, "there is no memory to load %s", module->name);
  loaded->next = first_of(module);
  loaded->context_id = cuda->context_id;
  loaded->global_addresses = (kci_cu_address *)(loaded->kernels + module->kernel_count);

  kci_cu_result result = kci_cuda_set_up(cuda, load_in_context, &(loading){module, loaded});
  if (result == KCI_CUDA_SUCCESS)
    __atomic_store_n(module->state, loaded, __ATOMIC_RELEASE);
  else
    free(loaded);
  return kci_cuda_status(result, "load", module->name);
}

kc_status kci_cuda_load(const kci_cuda_stream *cuda, const kc_module_info *module, const kci_cuda_module **loaded) {
  *loaded = find(cuda, module);
  if (__builtin_expect(*loaded != NULL, 1))
    return KC_OK;

  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  kc_status status = find(cuda, module) ? KC_OK : add_context(cuda, module);
  pthread_mutex_unlock(&mutex);
  *loaded = find(cuda, module);
  return status;
}
