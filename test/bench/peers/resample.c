/* Trilinear resampling as a plain loop, with whatever the C compiler makes of it for this processor. */
#include <math.h>
#include <stddef.h>

typedef struct neighbours {
  int low, high;
  float weight; /* Of `high`. */
} neighbours;

static inline int clamp(int index, int n) { return index < 0 ? 0 : index < n ? index : n - 1; }

static inline neighbours around(float coordinate, int n) {
  float low = floorf(coordinate - 0.5F);
  return (neighbours){clamp((int)low, n), clamp((int)low + 1, n), coordinate - 0.5F - low};
}

static inline float mix(float a, float b, float weight) { return a + weight * (b - a); }

static inline float in_row(const float *row, neighbours x) { return mix(row[x.low], row[x.high], x.weight); }

static inline float in_slice(const float *slice, ptrdiff_t n, neighbours y, neighbours x) {
  return mix(in_row(slice + y.low * n, x), in_row(slice + y.high * n, x), y.weight);
}

__attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) static void
turn(const float *restrict source, float *restrict destination, int n, float c, float s) {
  const float half = 0.5F * (float)n;
  const ptrdiff_t area = (ptrdiff_t)n * n;
  for (int z = 0; z < n; ++z) {
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x) {
        float px = (float)x + 0.5F - half, py = (float)y + 0.5F - half;
        neighbours u = around(c * px - s * py + half, n), v = around(s * px + c * py + half, n);
        neighbours w = around((float)z + 0.5F, n);
        *destination++ =
            mix(in_slice(source + w.low * area, n, v, u), in_slice(source + w.high * area, n, v, u), w.weight);
      }
    }
  }
}

void resample(const float *source, float *destination, int n, float c, float s) { turn(source, destination, n, c, s); }
