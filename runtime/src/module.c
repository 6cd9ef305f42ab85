/* The functions that generated code calls. */
#include "call.h"
#include "cuda_module.h"
#include "launch.h"
#include "tape.h"

static kc_status check_module(const kc_stream *stream, const kc_module_info *module, const char *function) {
  KCI_TRY(kci_require(module, function, "module"));
  if (module->abi_version != KC_ABI_VERSION)
    return kci_fail(KC_ERROR_ABI,
                    "a module was compiled for ABI version %u, but this runtime has version %d; use the compiler and "
                    "the runtime of one release",
                    module->abi_version, KC_ABI_VERSION);
  return kci_require(stream, module->name, "stream");
}

kc_status kc_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  KCI_TRY(kci_require(kernel, __func__, "kernel"));
  KCI_TRY(check_module(stream, kernel->module, __func__));
  return stream->tape ? kci_record_launch(stream->tape, kernel, arguments) : kci_launch(stream, kernel, arguments);
}

kc_status kc_check_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  KCI_TRY(kci_require(kernel, __func__, "kernel"));
  KCI_TRY(check_module(stream, kernel->module, __func__));
  KCI_TRY(kci_is_cpu(stream) ? kci_cpu_check_target(stream, kernel) : kci_cuda_check_target(stream, kernel));
  kci_call call;
  return kci_prepare_call(&call, stream, kernel, arguments, NULL);
}

kc_status kc_residual_bytes(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments,
                            size_t *bytes) {
  KCI_TRY(kci_require(kernel, __func__, "kernel"));
  KCI_TRY(check_module(stream, kernel->module, __func__));
  KCI_TRY(kci_require(bytes, kernel->name, "bytes"));
  if (!kernel->record)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "%s has no @grad", kernel->name);
  return kci_count_residual_bytes(stream, kernel, arguments, bytes);
}

kc_status kc_module_load(kc_stream *stream, const kc_module_info *module) {
  KCI_TRY(check_module(stream, module, __func__));
  if (!kci_is_target(stream, module))
    return kci_fail_no_target(stream, module->name);
  const kci_cuda_module *loaded;
  return kci_is_cpu(stream) ? KC_OK : kci_cuda_load(&stream->cuda, module, &loaded);
}

kc_status kc_module_global(kc_stream *stream, const kc_module_info *module, uint32_t index, kc_buffer *result) {
  KCI_TRY(check_module(stream, module, __func__));
  if (index >= module->global_count)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "%s has no global number %u", module->name, index);
  const kc_global_info *global = &module->globals[index];
  KCI_TRY(kci_require(result, global->name, "result"));
  if (kci_is_cpu(stream) ? !global->cpu_address : !global->cuda_symbol || !module->fatbin)
    return kci_fail_no_target(stream, module->name);

  void *address = global->cpu_address;
  if (!kci_is_cpu(stream)) {
    const kci_cuda_module *loaded;
    KCI_TRY(kci_cuda_load(&stream->cuda, module, &loaded));
    address = (void *)loaded->global_addresses[index];
  }
  *result = (kc_buffer){address, global->size};
  return KC_OK;
}

const kc_kernel_info *kc_module_kernel(const kc_module_info *module, uint32_t index) {
  bool exists = module && module->abi_version == KC_ABI_VERSION && index < module->kernel_count;
  return exists ? &module->kernels[index] : NULL;
}
