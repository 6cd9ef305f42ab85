// The GPU peers of ../kernels/everyday.kc, tuned by hand for contiguous, aligned arrays of round sizes, with no checks.

// Placing the byte in the mantissa of 2^23 is quicker than the conversion instruction.
__device__ float byte_of(unsigned word, int k) {
  return __uint_as_float(__byte_perm(word, 0x4B000000, 0x7440 + k)) - 8388608.f;
}

// A thread makes 16 rows of 4 pixels. It reads each row once, and adds it to the five sums that it belongs to.
extern "C" __global__ void convolve(const unsigned* __restrict__ image, const float* __restrict__ weights,
                                    unsigned* __restrict__ result, int h, int words) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * 16;
  float w[25], total[16][4] = {};
#pragma unroll
  for (int k = 0; k < 25; k++) w[k] = weights[k];
#pragma unroll
  for (int r = 0; r < 20; r++) {
    const unsigned* at = image + min(max(top + r - 2, 0), h - 1) * words + x;
    unsigned own = *at;
    unsigned left = x > 0 ? at[-1] : __byte_perm(own, 0, 0), right = x + 1 < words ? at[1] : __byte_perm(own, 0, 0x3333);
    float line[8] = {byte_of(left, 2), byte_of(left, 3), byte_of(own, 0),   byte_of(own, 1),
                     byte_of(own, 2),  byte_of(own, 3),  byte_of(right, 0), byte_of(right, 1)};
#pragma unroll
    for (int dy = 0; dy < 5; dy++) {
      if (r - dy < 0 || r - dy >= 16) continue;
#pragma unroll
      for (int k = 0; k < 20; k++) total[r - dy][k % 4] += w[5 * dy + k / 4] * line[k % 4 + k / 4];
    }
    if (r < 4) continue;
    unsigned packed = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) packed |= min(__float2uint_rz(total[r - 4][k] + 0.5f), 255u) << 8 * k;
    result[(top + r - 4) * words + x] = packed;
  }
}

// Each lane of a block counts in its own bank of shared memory.
extern "C" __global__ void histogram(const uint4* __restrict__ samples, int* counts, int n16) {
  __shared__ int bins[256][32];
  int lane = threadIdx.x & 31;
  for (int k = threadIdx.x; k < 256 * 32; k += blockDim.x) bins[k / 32][lane] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n16; i += gridDim.x * blockDim.x) {
    uint4 loaded = samples[i];
    unsigned words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
    for (int k = 0; k < 16; k++) atomicAdd(&bins[words[k / 4] >> 8 * (k % 4) & 255][lane], 1);
  }
  __syncthreads();
  if (threadIdx.x >= 256) return;
  int total = 0;
  for (int k = 0; k < 32; k++) total += bins[threadIdx.x][(lane + k) & 31];
  atomicAdd(counts + threadIdx.x, total);
}

// Eight lanes share a row, so that they read its entries side by side.
extern "C" __global__ void spmv(const int* __restrict__ starts, const int* __restrict__ columns,
                                const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / 8, end = starts[row + 1];
  float total = 0;
  for (int first = starts[row] + thread % 8; first < end; first += 32) {
    int column[4];
    float value[4];
#pragma unroll
    for (int j = 0; j < 4; j++) {
      int k = first + 8 * j;
      column[j] = k < end ? columns[k] : 0, value[j] = k < end ? values[k] : 0;
    }
#pragma unroll
    for (int j = 0; j < 4; j++) total += value[j] * x[column[j]];
  }
  for (int o = 4; o; o >>= 1) total += __shfl_xor_sync(~0u, total, o);
  if (thread % 8 == 0) y[row] = total;
}

// Gives the offset of the particle's first node in a cube of `side` nodes, and its place past that node.
__device__ int locate(const float* position, int side, float* t) {
  int node = 0;
  for (int k = 2; k >= 0; k--) {
    float corner = floorf(position[k]);
    t[k] = position[k] - corner, node = node * side + (int)corner;
  }
  return node;
}

// Two lanes share a particle, so that their adds to neighbouring nodes go out as one request.
extern "C" __global__ void deposit(const float* __restrict__ position, const float* __restrict__ mass, float* grid,
                                   int side) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, i = thread / 2, x = thread % 2;
  float t[3];
  grid += locate(position + 3 * i, side, t) + x;
  float share = mass[i] * (x ? t[0] : 1 - t[0]);
  for (int z = 0; z < 2; z++)
    for (int y = 0; y < 2; y++)
      atomicAdd(grid + (z * side + y) * side, share * (y ? t[1] : 1 - t[1]) * (z ? t[2] : 1 - t[2]));
}

extern "C" __global__ void deposit_grad(const float* __restrict__ position, const float* __restrict__ mass,
                                        float* __restrict__ dposition, float* __restrict__ dmass,
                                        const float* __restrict__ dgrid, int side) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float t[3], slope[3] = {}, value = 0;
  dgrid += locate(position + 3 * i, side, t);
#pragma unroll
  for (int k = 0; k < 8; k++) {
    int x = k & 1, y = k >> 1 & 1, z = k >> 2;
    float g = dgrid[(z * side + y) * side + x];
    float a = x ? t[0] : 1 - t[0], b = y ? t[1] : 1 - t[1], c = z ? t[2] : 1 - t[2];
    value += g * a * b * c;
    slope[0] += (x ? g : -g) * b * c, slope[1] += (y ? g : -g) * a * c, slope[2] += (z ? g : -g) * a * b;
  }
  for (int k = 0; k < 3; k++) dposition[3 * i + k] += mass[i] * slope[k];
  dmass[i] += value;
}

__device__ float4 operator+(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }
__device__ float4 operator*(float4 a, float4 b) { return make_float4(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w); }
__device__ float4 splat(float a) { return make_float4(a, a, a, a); }

// A warp's part of the mean of a row of 1,024.
__device__ float warp_mean(float4 v) {
  float total = v.x + v.y + v.z + v.w;
  for (int o = 16; o; o >>= 1) total += __shfl_xor_sync(~0u, total, o);
  return total / 1024;
}

// A warp keeps a row of 1,024 in its registers.
extern "C" __global__ void layer_norm(const float4* __restrict__ x, const float4* __restrict__ gain,
                                      const float4* __restrict__ bias, float4* __restrict__ out) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, lane = thread % 32, base = thread / 32 * 256 + lane;
  float4 v[8], total = {}, squares = {};
  for (int k = 0; k < 8; k++) v[k] = x[base + 32 * k], total = total + v[k];
  float4 shift = splat(-warp_mean(total));
  for (int k = 0; k < 8; k++) v[k] = v[k] + shift, squares = squares + v[k] * v[k];
  float4 scale = splat(rsqrtf(warp_mean(squares) + 1e-5f));
  for (int k = 0; k < 8; k++) out[base + 32 * k] = v[k] * scale * gain[lane + 32 * k] + bias[lane + 32 * k];
}

// The means of two rows that a block of 256 holds.
__device__ float2 block_means(float4 a, float4 b, float2* parts) {
  float2 own = make_float2(warp_mean(a), warp_mean(b)), total = {};
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = own;
  __syncthreads();
  for (int k = 0; k < 8; k++) total.x += parts[k].x, total.y += parts[k].y;
  return total;
}

// A thread keeps four columns over many rows, and so sums their gradients of gain and bias in registers.
extern "C" __global__ void layer_norm_grad(const float4* __restrict__ x, const float4* __restrict__ gain,
                                           float4* __restrict__ dx, float* dgain, float* dbias,
                                           float4* __restrict__ dout, int rows) {
  __shared__ float2 parts[2][8];
  float4 own_gain = gain[threadIdx.x], by_gain = {}, by_bias = {};
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    int i = row * 256 + threadIdx.x;
    float4 v = x[i], seed = dout[i], old = dx[i], g = seed * own_gain;
    float2 first = block_means(v, g, parts[0]);
    v = v + splat(-first.x);
    float2 second = block_means(v * v, g * v, parts[1]);
    float scale = rsqrtf(second.x + 1e-5f);
    dx[i] = old + splat(scale) * (g + splat(-first.y) + v * splat(-second.y * scale * scale));
    dout[i] = splat(0);
    by_gain = by_gain + seed * v * splat(scale), by_bias = by_bias + seed;
  }
  for (int k = 0; k < 4; k++) {
    atomicAdd(dgain + 4 * threadIdx.x + k, (&by_gain.x)[k]);
    atomicAdd(dbias + 4 * threadIdx.x + k, (&by_bias.x)[k]);
  }
}

// A block of 64 x 4 turns a square of 64 in shared memory, whose odd pitch keeps its columns out of one bank.
extern "C" __global__ void transpose(const float* __restrict__ a, float* __restrict__ out, int h, int w) {
  __shared__ float square[64][65];
  int left = blockIdx.x * 64, top = blockIdx.y * 64;
#pragma unroll
  for (int k = 0; k < 64; k += 4) square[threadIdx.y + k][threadIdx.x] = a[(top + threadIdx.y + k) * w + left + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 64; k += 4) out[(left + threadIdx.y + k) * h + top + threadIdx.x] = square[threadIdx.x][threadIdx.y + k];
}
