/* Copying, for the runtime's own functions. */
#pragma once

#include "stream.h"

/* kc_copy, whose messages call the arrays `to` and `from`. */
kc_status kci_copy(kc_stream *stream, kci_subject to, const kc_array *destination, kci_subject from,
                   const kc_array *source);
