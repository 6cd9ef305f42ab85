// absl::flat_hash_map behind C functions, for maps.py.
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

namespace {

// Gives memory like that of kernelc's table, which NumPy makes: in huge pages, and touched before the timing starts.
template <typename T>
struct TouchingAllocator {
  using value_type = T;

  TouchingAllocator() = default;
  template <typename U>
  TouchingAllocator(const TouchingAllocator<U> &) {}
  bool operator==(const TouchingAllocator &) const = default;

  T *allocate(size_t count) {
    constexpr size_t hugePage = 2 << 20;
    const size_t bytes = (count * sizeof(T) + hugePage - 1) / hugePage * hugePage;
    void *memory = std::aligned_alloc(hugePage, bytes);
    if (!memory)
      throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T *>(std::memset(memory, 0, bytes));
  }

  void deallocate(T *memory, size_t) { std::free(memory); }
};

using Map = absl::flat_hash_map<int32_t, int32_t, absl::Hash<int32_t>, std::equal_to<int32_t>,
                                TouchingAllocator<std::pair<const int32_t, int32_t>>>;

} // namespace

extern "C" {

Map *map_create() { return new Map; }

void map_destroy(Map *map) { delete map; }

void map_clear(Map *map, int count) {
  map->clear();
  map->reserve(count);
}

void map_insert(Map *map, const int32_t *keys, const int32_t *values, int count) {
  for (int i = 0; i < count; ++i)
    map->try_emplace(keys[i], values[i]);
}

void map_find(const Map *map, const int32_t *keys, int32_t *out, int count) {
  for (int i = 0; i < count; ++i) {
    const auto found = map->find(keys[i]);
    out[i] = found == map->end() ? -1 : found->second;
  }
}
}
