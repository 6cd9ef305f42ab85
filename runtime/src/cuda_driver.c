#include "cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

kci_cuda_driver kci_driver;

/* Loading is tried once, and every thread that asks gets its outcome. */
static kc_status load_status;
static char load_message[512];

static const char *describe(kci_cu_result result) {
  const char *text = NULL;
  kci_driver.cuGetErrorString(result, &text);
  return text ? text : "unknown error";
}

static kc_status find_functions(void *library) {
  static const struct {
    const char *symbol;
    void *entry;
  } functions[] = {
#define ENTRY(name, suffix, parameters) {#name #suffix, (void *)&kci_driver.name},
      KCI_CUDA_FUNCTIONS(ENTRY)
#undef ENTRY
  };
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) {
    void *address = dlsym(library, functions[i].symbol);
    if (!address)
      return kci_fail(KC_ERROR_NO_DRIVER, "the CUDA driver is too old: it lacks %s", functions[i].symbol);
    memcpy(functions[i].entry, (const void *)&address, sizeof address);
  }
  return KC_OK;
}

static kc_status load(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return kci_fail(KC_ERROR_NO_DRIVER, "cannot load the CUDA driver: %s", dlerror());
  KCI_TRY(find_functions(library));
  kci_cu_result result = kci_driver.cuInit(0);
  if (result == KCI_CUDA_SUCCESS)
    return KC_OK;
  return kci_fail(result == KCI_CUDA_ERROR_NO_DEVICE ? KC_ERROR_NO_DEVICE : KC_ERROR_NO_DRIVER,
                  "cannot start the CUDA driver: %s (CUDA error %d)", describe(result), result);
}

static void load_and_remember(void) {
  load_status = load();
  snprintf(load_message, sizeof load_message, "%s", kc_last_error());
}

kc_status kci_load_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_and_remember);
  return load_status == KC_OK ? KC_OK : kci_fail(load_status, "%s", load_message);
}

kc_status kci_fail_with_cuda(kci_cu_result result, const char *action, const char *subject) {
  kc_status status = KC_ERROR_CUDA;
  const char *advice = "";
  if (result == KCI_CUDA_ERROR_OUT_OF_MEMORY) {
    status = KC_ERROR_OUT_OF_MEMORY;
  } else if (result == KCI_CUDA_ERROR_NO_BINARY_FOR_GPU || result == KCI_CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    status = KC_ERROR_NO_TARGET;
    advice = "; name this GPU in --cuda-arch";
  }
  return kci_fail(status, "cannot %s %s: %s (CUDA error %d)%s", action, subject, describe(result), result, advice);
}
