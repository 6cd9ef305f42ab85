/* Launches that share adds may make them without atomics, so those that add to the same memory take turns. */
#pragma once

#include "call.h"

#include <pthread.h>

typedef struct kci_claim {
  const kc_kernel_info *kernel;
  const void *const *arguments;
  pthread_t owner;
  struct kci_claim *next;
} kci_claim;

/* Waits until no other thread's launch adds to this one's KC_USE_SHARED_ADDS arrays. The arguments have been checked.
 */
void kci_claim_adds(kci_claim *claim, const kc_kernel_info *kernel, const void *const *arguments);

void kci_release_adds(kci_claim *claim);
