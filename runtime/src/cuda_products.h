/* Chooses among the variants of a product: by the size of its grid, programs are joined, cut into parts or sliced. */
#pragma once

#include "cuda_module.h"
#include "cuda_piece.h"

/* False, with nothing queued, if the fast variant is to run. */
bool kci_enqueue_product(kci_piece *piece, const kci_cuda_functions *functions, kci_cu_result *result);
