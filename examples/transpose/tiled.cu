// Each block transposes 32 by 32 elements, by way of shared memory.
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int row = 0; row < 32; row += 8) {
    const int y = threadIdx.y + row;
    tile[y][x] = in[(top + y) * n + left + x];
  }
  __syncthreads();
  for (int row = 0; row < 32; row += 8) {
    const int y = threadIdx.y + row;
    out[(left + y) * n + top + x] = tile[x][y];
  }
}

#include "main.cuh"
