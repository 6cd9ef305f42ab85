/* The process's worker threads, which start when they are first needed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Runs one chunk. False means that no more chunks need to start. */
typedef bool kci_chunk_function(void *closure, int64_t index);

/* Runs the chunks 0 <= index < count on at most `thread_count` threads, of which the caller is one. It cannot fail: if
 * no worker can start, the caller does everything. */
void kci_pool_run(int thread_count, int64_t count, kci_chunk_function *run_chunk, void *closure);
