/* Chooses among the tilings of a product, by how long each would take for the grid. */
#pragma once

#include "cuda_module.h"
#include "cuda_piece.h"

/* False, with nothing queued, if the fast variant is to run. */
bool kci_enqueue_product(kci_piece *piece, const kci_cuda_functions *functions, kci_cu_result *result);
