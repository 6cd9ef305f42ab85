/// Replaces malloc with one whose addresses follow from the calls alone.
///
/// NVRTC visits some values in the order of their addresses, so its output changes with the layout of the heap. Each
/// thread therefore has a range at a fixed place. Nothing is returned to the system, as the process compiles only once.

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace {

/// Linux puts nothing between the lowest gigabytes and the program itself, tens of terabytes up.
constexpr uintptr_t rangeBytes = uintptr_t(1) << 38;
constexpr size_t hugePageBytes = 2 << 20;
constexpr size_t grain = alignof(max_align_t);
/// Up to this size, each multiple of the grain is a class. Above it there are four for each power of two.
constexpr size_t smallBytes = 1024;
constexpr size_t classCount = smallBytes / grain + 4 * std::bit_width(rangeBytes);

/// It stands before each block, and counts towards its class.
struct Header {
  size_t usableBytes : 63;
  size_t isReusable : 1;
};

Header &headerOf(void *block) { return static_cast<Header *>(block)[-1]; }

struct SizeClass {
  size_t number;
  size_t bytes;
};

SizeClass classOf(size_t usableBytes) {
  size_t last = usableBytes + sizeof(Header) - 1;
  if (last < smallBytes)
    return {last / grain, (last / grain + 1) * grain};
  size_t shift = std::bit_width(last) - 3, quarters = last >> shift;
  return {smallBytes / grain + 4 * shift + quarters % 4, (quarters + 1) << shift};
}

class Heap {
public:
  void *allocate(size_t bytes) {
    if (bytes >= rangeBytes)
      return nullptr;
    SizeClass size = classOf(bytes);
    if (void *block = freed[size.number]) {
      freed[size.number] = *static_cast<void **>(block);
      return block;
    }
    if (top + size.bytes > end && !grow(size.bytes))
      return nullptr;
    void *block = reinterpret_cast<void *>(top + sizeof(Header));
    top += size.bytes;
    headerOf(block) = {size.bytes - sizeof(Header), true};
    return block;
  }

  /// Another thread's block would bring that thread's history here, such as the lengths of the paths that it opened.
  void release(void *block) {
    if (reinterpret_cast<uintptr_t>(block) / rangeBytes != top / rangeBytes || !headerOf(block).isReusable)
      return;
    void *&first = freed[classOf(headerOf(block).usableBytes).number];
    *static_cast<void **>(block) = first;
    first = block;
  }

private:
  bool grow(size_t bytes) {
    static std::atomic<uintptr_t> ranges = 0;
    if (end == 0) {
      end = ++ranges * rangeBytes;
      top = end + grain - sizeof(Header);
    }
    size_t more = (bytes / hugePageBytes + 1) * hugePageBytes;
    void *place = reinterpret_cast<void *>(end);
    if ((end + more) / rangeBytes != end / rangeBytes ||
        mmap(place, more, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != place)
      return false;
    madvise(place, more, MADV_HUGEPAGE);
    end += more;
    return true;
  }

  uintptr_t top = 0;
  uintptr_t end = 0;
  std::array<void *, classCount> freed = {};
};

constinit thread_local Heap heap;

} // namespace

extern "C" {

void *malloc(size_t bytes) noexcept {
  void *block = heap.allocate(bytes);
  if (!block)
    errno = ENOMEM;
  return block;
}

void free(void *block) noexcept {
  if (block)
    heap.release(block);
}

size_t malloc_usable_size(void *block) noexcept { return block ? headerOf(block).usableBytes : 0; }

void *calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  void *block = malloc(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
  return block ? std::memset(block, 0, bytes) : nullptr;
}

void *realloc(void *block, size_t bytes) noexcept {
  if (block && bytes <= headerOf(block).usableBytes)
    return block;
  void *moved = malloc(bytes);
  if (block && moved) {
    std::memcpy(moved, block, headerOf(block).usableBytes);
    free(block);
  }
  return moved;
}

void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  if (alignment <= grain)
    return malloc(bytes);
  auto *start = static_cast<char *>(malloc(std::min(bytes, rangeBytes) + alignment));
  if (!start)
    return nullptr;
  void *block = start + alignment - reinterpret_cast<uintptr_t>(start) % alignment;
  headerOf(block) = {bytes, false};
  return block;
}

void *memalign(size_t alignment, size_t bytes) noexcept { return aligned_alloc(alignment, bytes); }

int posix_memalign(void **block, size_t alignment, size_t bytes) noexcept {
  *block = aligned_alloc(alignment, bytes);
  return *block ? 0 : ENOMEM;
}

} // extern "C"
