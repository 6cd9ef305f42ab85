#include "wave.h"

extern kc_stream *s;
extern kc_array u, v, total, du, dtotal;
