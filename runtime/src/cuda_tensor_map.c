#include "cuda_tensor_map.h"

enum { HALF_BYTES = 2, ALIGNMENT = 16 };

uint64_t kci_inner_length(const kc_cuda_entry *entry, const uint64_t *slots) {
  uint64_t longest = 0;
  for (uint32_t i = 0; i < entry->tensor_map_count; ++i) {
    const kc_tensor_map_info *info = &entry->tensor_maps[i];
    uint64_t length = 1;
    for (uint32_t axis = 0; axis < info->rank; ++axis)
      length *= info->inner_axes >> axis & 1 ? slots[info->slot + 1 + axis] : 1;
    longest = length > longest ? length : longest;
  }
  return longest;
}

bool kci_make_tensor_map(kci_cu_tensor_map *map, const kc_tensor_map_info *info, const uint64_t *slots) {
  const uint64_t *array = slots + info->slot;
  uint64_t extents[KC_MAX_TENSOR_MAP_RANK], strides[KC_MAX_TENSOR_MAP_RANK];
  bool fits = array[0] % ALIGNMENT == 0;
  for (uint32_t from_last = 0; from_last < info->rank; ++from_last) {
    uint32_t axis = info->rank - 1 - from_last;
    extents[from_last] = array[1 + axis];
    bool has_stride = from_last > 0 && extents[from_last] > 1;
    strides[from_last] = has_stride ? array[1 + info->rank + axis] * HALF_BYTES : ALIGNMENT;
    fits &= extents[from_last] > 0 && (int64_t)strides[from_last] > 0 && strides[from_last] % ALIGNMENT == 0;
  }
  /* Stores may write whole pieces of 16 bytes. */
  fits &= !info->optional || array[info->rank] * HALF_BYTES % ALIGNMENT == 0;

  uint32_t box[] = {info->columns, info->rows, 1, 1, 1};
  const uint32_t steps[] = {1, 1, 1, 1, 1}, piece = ALIGNMENT / HALF_BYTES;
  if (info->rest != KC_REST_NONE && fits) {
    uint32_t from_last = info->rest == KC_REST_OF_ROWS;
    box[from_last] = (extents[from_last] - 1) % box[from_last] + 1;
    box[0] = (box[0] + piece - 1) / piece * piece;
  }
  int swizzle = info->columns == 16   ? KCI_CU_TENSOR_MAP_SWIZZLE_32B
                : info->columns == 32 ? KCI_CU_TENSOR_MAP_SWIZZLE_64B
                                      : KCI_CU_TENSOR_MAP_SWIZZLE_128B;
  fits =
      fits && kci_driver.cuTensorMapEncodeTiled(map, KCI_CU_TENSOR_MAP_DATA_TYPE_UINT16, info->rank,
                                                (void *)(uintptr_t)array[0], extents, strides + 1, box, steps, 0,
                                                swizzle, KCI_CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 0) == KCI_CUDA_SUCCESS;
  if (!fits)
    *map = (kci_cu_tensor_map){0};
  return fits || info->optional;
}
