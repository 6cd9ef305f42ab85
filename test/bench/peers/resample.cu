// The grid covers the volume exactly.
extern "C" __global__ void resample(cudaTextureObject_t source, cudaSurfaceObject_t destination, int n, float c,
                                    float s) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  float middle = 0.5f * n, px = x + 0.5f - middle, py = y + 0.5f - middle;
  float value = tex3D<float>(source, c * px - s * py + middle, s * px + c * py + middle, z + 0.5f);
  surf3Dwrite(value, destination, x * sizeof(float), y, z);
}
