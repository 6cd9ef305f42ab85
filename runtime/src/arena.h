/* Memory that is handed out in pieces and taken back all at once. */
#pragma once

#include "stream.h"

typedef struct kci_arena {
  kc_stream *stream; /* Whose device has the memory; null for the host. */
  size_t alignment;  /* A power of two, of at most 64. */
  struct kci_arena_block *blocks;
} kci_arena;

/* The memory is uninitialised. */
kc_status kci_arena_take(kci_arena *arena, size_t bytes, void **data);

/* A row-major array with the type and shape of `like`. */
kc_status kci_arena_take_like(kci_arena *arena, const kc_array *like, kc_array *array);

/* Takes all pieces back. It frees only the blocks that were not used since the last time, so that repeating the same
 * work allocates nothing. */
void kci_arena_reset(kci_arena *arena);

void kci_arena_free(kci_arena *arena);
