// The runtime declares the driver's interface itself. This holds it against the toolkit's header.
#include "cuda_driver.h"

#include <cuda.h>

#include <string_view>
#include <type_traits>

template <typename... Ours, typename... Theirs>
constexpr bool passAlike(kci_cu_result (*)(Ours...), CUresult (*)(Theirs...)) {
  return ((sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>) && ...);
}

// cuda.h maps a function's name to the symbol of its current version.
#define SYMBOL_OF(name) #name
#define CHECK_FUNCTION(name, suffix, parameters)                                                                       \
  static_assert(std::string_view(SYMBOL_OF(name)) == #name #suffix);                                                   \
  static_assert(passAlike(std::add_pointer_t<kci_cu_result parameters>{}, name));
KCI_CUDA_FUNCTIONS(CHECK_FUNCTION)

#define CHECK_CONSTANT(name) static_assert(int{KCI_##name} == int{name})
CHECK_CONSTANT(CUDA_SUCCESS);
CHECK_CONSTANT(CUDA_ERROR_INVALID_VALUE);
CHECK_CONSTANT(CUDA_ERROR_OUT_OF_MEMORY);
CHECK_CONSTANT(CUDA_ERROR_NO_DEVICE);
CHECK_CONSTANT(CUDA_ERROR_NO_BINARY_FOR_GPU);
CHECK_CONSTANT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
CHECK_CONSTANT(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
CHECK_CONSTANT(CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
CHECK_CONSTANT(CU_POINTER_ATTRIBUTE_IS_MANAGED);
CHECK_CONSTANT(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
CHECK_CONSTANT(CU_MEMORYTYPE_DEVICE);
CHECK_CONSTANT(CU_MEMORYTYPE_UNIFIED);
CHECK_CONSTANT(CU_STREAM_DEFAULT);
CHECK_CONSTANT(CU_STREAM_NON_BLOCKING);
CHECK_CONSTANT(CU_STREAM_CAPTURE_MODE_RELAXED);

#define CHECK_FIELD(ours, theirs) static_assert(offsetof(kci_cu_copy_2d, ours) == offsetof(CUDA_MEMCPY2D, theirs))
static_assert(sizeof(kci_cu_copy_2d) == sizeof(CUDA_MEMCPY2D));
CHECK_FIELD(source.memory_type, srcMemoryType);
CHECK_FIELD(source.address, srcDevice);
CHECK_FIELD(source.pitch, srcPitch);
CHECK_FIELD(destination.memory_type, dstMemoryType);
CHECK_FIELD(destination.address, dstDevice);
CHECK_FIELD(destination.pitch, dstPitch);
CHECK_FIELD(width, WidthInBytes);
CHECK_FIELD(height, Height);
