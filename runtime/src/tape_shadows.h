/* The gradients of a tape's arrays. Each stretch of memory has a shadow that is laid out as it is, so views that share
 * an element share its gradient. Half floats have a second shadow, of twice the size. */
#pragma once

#include "tape.h"

typedef struct kci_shadows {
  kc_tape *tape;
  struct kci_region *regions; /* Apart from each other, and in order. */
  size_t count;
} kci_shadows;

/* Makes zeroed shadows, in the tape's scratch memory, for the caller's arrays and what the plan wants. */
kc_status kci_shadows_make(kci_shadows *shadows, kc_tape *tape, const kc_gradient *gradients, size_t count);

void kci_shadows_free(kci_shadows *shadows);

/* The gradient of one of those arrays. */
kc_array kci_shadow_of(const kci_shadows *shadows, const kc_array *array);

/* Zeroes whatever gradient the bytes of an active step's destination have. */
kc_status kci_shadows_clear(const kci_shadows *shadows, const kc_array *array);

/* Adds `addend`, which is on the stream's device and apart from the gradient of `array`, to that gradient. */
kc_status kci_shadows_add(const kci_shadows *shadows, kci_subject subject, const kc_array *array,
                          const kc_array *addend);
