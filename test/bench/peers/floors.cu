// What no hash map can beat: one access to a random place in its table for each key.
typedef unsigned long long u64;

extern "C" __global__ void random_read(const u64* __restrict__ table, const unsigned* __restrict__ at, unsigned* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[at[i]];
}

extern "C" __global__ void random_cas(u64* table, const unsigned* __restrict__ at, unsigned* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  u64* word = table + at[i];
  u64 seen = *word;
  if (atomicCAS(word, seen, seen + 1) == ~0ull) *out = 1;
}
