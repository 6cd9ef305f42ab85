#include "arena.h"

#include <stdlib.h>

/* Between these sizes, each new block doubles the arena. */
enum { MIN_BLOCK_BYTES = 1 << 16, MAX_BLOCK_BYTES = 1 << 28, BLOCK_ALIGNMENT = 64 };

typedef struct kci_arena_block {
  struct kci_arena_block *next;
  kc_buffer memory;
  size_t used;
} block;

static kc_status allocate(const kci_arena *arena, size_t bytes, void **data) {
  if (!arena->stream)
    return posix_memalign(data, BLOCK_ALIGNMENT, bytes) == 0 ? KC_OK : kci_fail_no_memory("a tape");
  kc_array array;
  KCI_TRY(kc_alloc_like(arena->stream, &array, kci_bytes_of((kc_buffer){NULL, bytes})));
  *data = array.data;
  return KC_OK;
}

static kc_status add_block(const kci_arena *arena, size_t bytes, block **link) {
  block *added = calloc(1, sizeof *added);
  if (!added)
    return kci_fail_no_memory("a tape");
  added->memory.bytes = bytes;
  kc_status status = allocate(arena, bytes, &added->memory.data);
  if (status == KC_OK)
    *link = added;
  else
    free(added);
  return status;
}

kc_status kci_arena_take(kci_arena *arena, size_t bytes, void **data) {
  if (bytes > INT64_MAX / 2)
    return kci_fail_no_memory("a tape");
  bytes = (bytes + arena->alignment - 1) & -arena->alignment;
  size_t total = MIN_BLOCK_BYTES;
  block **link = &arena->blocks;
  for (; *link && (*link)->memory.bytes - (*link)->used < bytes; link = &(*link)->next)
    total += (*link)->memory.bytes;
  if (!*link) {
    size_t usual = total < MAX_BLOCK_BYTES ? total : MAX_BLOCK_BYTES;
    /* Pieces tend to come in one size, and a whole number of them wastes nothing. */
    KCI_TRY(add_block(arena, bytes > usual ? bytes : usual - (bytes ? usual % bytes : 0), link));
  }
  *data = (char *)(*link)->memory.data + (*link)->used;
  (*link)->used += bytes;
  return KC_OK;
}

kc_status kci_arena_take_like(kci_arena *arena, const kc_array *like, kc_array *array) {
  void *data;
  KCI_TRY(kci_arena_take(arena, kci_packed_bytes(like), &data));
  *array = kci_packed_like(data, like);
  array->device = kc_stream_device(arena->stream);
  return KC_OK;
}

static void free_block(const kci_arena *arena, block *block) {
  if (arena->stream)
    kc_free(arena->stream, kci_bytes_of(block->memory));
  else
    free(block->memory.data);
  free(block);
}

void kci_arena_reset(kci_arena *arena) {
  for (block **link = &arena->blocks; *link;) {
    block *current = *link;
    if (current->used > 0) {
      current->used = 0;
      link = &current->next;
    } else {
      *link = current->next;
      free_block(arena, current);
    }
  }
}

void kci_arena_free(kci_arena *arena) {
  while (arena->blocks)
    kci_arena_reset(arena);
}
