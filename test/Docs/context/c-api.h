#include "words.h"

extern kc_stream *s;
extern kc_array keys;
