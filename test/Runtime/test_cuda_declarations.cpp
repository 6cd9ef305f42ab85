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
CHECK_CONSTANT(CUDA_ERROR_NOT_FOUND);
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
CHECK_CONSTANT(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
CHECK_CONSTANT(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
CHECK_CONSTANT(CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
CHECK_CONSTANT(CU_POINTER_ATTRIBUTE_IS_MANAGED);
CHECK_CONSTANT(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
CHECK_CONSTANT(CU_MEMORYTYPE_DEVICE);
CHECK_CONSTANT(CU_MEMORYTYPE_UNIFIED);
CHECK_CONSTANT(CU_MEMORYTYPE_ARRAY);
CHECK_CONSTANT(CU_AD_FORMAT_UNSIGNED_INT8);
CHECK_CONSTANT(CU_AD_FORMAT_UNSIGNED_INT16);
CHECK_CONSTANT(CU_AD_FORMAT_UNSIGNED_INT32);
CHECK_CONSTANT(CU_AD_FORMAT_SIGNED_INT8);
CHECK_CONSTANT(CU_AD_FORMAT_SIGNED_INT16);
CHECK_CONSTANT(CU_AD_FORMAT_SIGNED_INT32);
CHECK_CONSTANT(CU_AD_FORMAT_HALF);
CHECK_CONSTANT(CU_AD_FORMAT_FLOAT);
CHECK_CONSTANT(CUDA_ARRAY3D_LAYERED);
CHECK_CONSTANT(CUDA_ARRAY3D_SURFACE_LDST);
CHECK_CONSTANT(CUDA_ARRAY3D_CUBEMAP);
CHECK_CONSTANT(CU_RESOURCE_TYPE_ARRAY);
CHECK_CONSTANT(CU_TR_ADDRESS_MODE_WRAP);
CHECK_CONSTANT(CU_TR_ADDRESS_MODE_CLAMP);
CHECK_CONSTANT(CU_TR_ADDRESS_MODE_MIRROR);
CHECK_CONSTANT(CU_TR_ADDRESS_MODE_BORDER);
CHECK_CONSTANT(CU_TR_FILTER_MODE_POINT);
CHECK_CONSTANT(CU_TR_FILTER_MODE_LINEAR);
CHECK_CONSTANT(CU_TRSF_READ_AS_INTEGER);
CHECK_CONSTANT(CU_TRSF_NORMALIZED_COORDINATES);
CHECK_CONSTANT(CU_TENSOR_MAP_DATA_TYPE_UINT16);
CHECK_CONSTANT(CU_TENSOR_MAP_SWIZZLE_32B);
CHECK_CONSTANT(CU_TENSOR_MAP_SWIZZLE_64B);
CHECK_CONSTANT(CU_TENSOR_MAP_SWIZZLE_128B);
CHECK_CONSTANT(CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
CHECK_CONSTANT(CU_STREAM_DEFAULT);
CHECK_CONSTANT(CU_STREAM_NON_BLOCKING);
CHECK_CONSTANT(CU_STREAM_CAPTURE_MODE_RELAXED);

#define CHECK_FIELD(ours, theirs) static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))
#define CHECK_STRUCT(ours, theirs)                                                                                     \
  using Ours = ours;                                                                                                   \
  using Theirs = theirs;                                                                                               \
  static_assert(sizeof(Ours) == sizeof(Theirs))

namespace copy2d {
CHECK_STRUCT(kci_cu_copy_2d, CUDA_MEMCPY2D);
CHECK_FIELD(source.memory_type, srcMemoryType);
CHECK_FIELD(source.address, srcDevice);
CHECK_FIELD(source.pitch, srcPitch);
CHECK_FIELD(destination.memory_type, dstMemoryType);
CHECK_FIELD(destination.address, dstDevice);
CHECK_FIELD(destination.pitch, dstPitch);
CHECK_FIELD(width, WidthInBytes);
CHECK_FIELD(height, Height);
} // namespace copy2d

namespace copy3d {
CHECK_STRUCT(kci_cu_copy_3d, CUDA_MEMCPY3D);
CHECK_FIELD(source.y, srcY);
CHECK_FIELD(source.z, srcZ);
CHECK_FIELD(source.memory_type, srcMemoryType);
CHECK_FIELD(source.address, srcDevice);
CHECK_FIELD(source.array, srcArray);
CHECK_FIELD(source.pitch, srcPitch);
CHECK_FIELD(source.height, srcHeight);
CHECK_FIELD(destination.y, dstY);
CHECK_FIELD(destination.z, dstZ);
CHECK_FIELD(destination.memory_type, dstMemoryType);
CHECK_FIELD(destination.address, dstDevice);
CHECK_FIELD(destination.array, dstArray);
CHECK_FIELD(destination.pitch, dstPitch);
CHECK_FIELD(destination.height, dstHeight);
CHECK_FIELD(width, WidthInBytes);
CHECK_FIELD(height, Height);
CHECK_FIELD(depth, Depth);
} // namespace copy3d

namespace launch {
CHECK_STRUCT(kci_cu_launch, CUlaunchConfig);
CHECK_FIELD(blocks, gridDimX);
CHECK_FIELD(threads, blockDimX);
CHECK_FIELD(shared_bytes, sharedMemBytes);
CHECK_FIELD(stream, hStream);
CHECK_FIELD(attributes, attrs);
CHECK_FIELD(attribute_count, numAttrs);
} // namespace launch

namespace attribute {
CHECK_STRUCT(kci_cu_launch_attribute, CUlaunchAttribute);
CHECK_FIELD(id, id);
CHECK_FIELD(value, value.clusterDim);
} // namespace attribute

namespace array {
CHECK_STRUCT(kci_cu_array_descriptor, CUDA_ARRAY3D_DESCRIPTOR);
CHECK_FIELD(width, Width);
CHECK_FIELD(height, Height);
CHECK_FIELD(depth, Depth);
CHECK_FIELD(format, Format);
CHECK_FIELD(channels, NumChannels);
CHECK_FIELD(flags, Flags);
} // namespace array

namespace resource {
CHECK_STRUCT(kci_cu_resource, CUDA_RESOURCE_DESC);
CHECK_FIELD(type, resType);
CHECK_FIELD(array, res.array.hArray);
} // namespace resource

namespace sampling {
CHECK_STRUCT(kci_cu_sampling, CUDA_TEXTURE_DESC);
CHECK_FIELD(address_modes, addressMode);
CHECK_FIELD(filter_mode, filterMode);
CHECK_FIELD(flags, flags);
} // namespace sampling
