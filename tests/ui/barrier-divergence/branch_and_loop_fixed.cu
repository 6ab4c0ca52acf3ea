#include <cstdio>

__managed__ int turns[64];

__global__ void both_branches() {
  if (threadIdx.x < 32) {
    turns[threadIdx.x] = 1;
  } else {
    turns[threadIdx.x] = 2;
  }
  __syncthreads();
}

__global__ void ragged_loop(int n) {
  for (int start = 0; start < n; start += blockDim.x) {
    if (start + threadIdx.x < n) ++turns[threadIdx.x];
    __syncthreads();
  }
  __syncthreads();
}

int main() {
  both_branches<<<1, 64>>>();
  ragged_loop<<<1, 64>>>(100);
  cudaDeviceSynchronize();
  std::printf("%d %d\n", turns[0], turns[63]);
}
