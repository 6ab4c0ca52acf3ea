// Each block transposes 32 by 32 elements.
__global__ void transpose(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  for (int row = 0; row < 32; row += 8) {
    const int y = blockIdx.y * 32 + threadIdx.y + row;
    out[x * n + y] = in[y * n + x];
  }
}

#include "main.cuh"
