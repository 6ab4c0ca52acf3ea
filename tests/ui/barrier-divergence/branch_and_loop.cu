#include <cstdio>

__managed__ int turns[64];

__global__ void both_branches() {
  if (threadIdx.x < 32) {
    turns[threadIdx.x] = 1;
    __syncthreads();  // expect: barrier-divergence
  } else {
    turns[threadIdx.x] = 2;
    __syncthreads();
  }
}

__global__ void ragged_loop(int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    ++turns[threadIdx.x];
    __syncthreads();  // expect: barrier-divergence
  }
  __syncthreads();
}

int main() {
  both_branches<<<1, 64>>>();
  ragged_loop<<<1, 64>>>(100);
  cudaDeviceSynchronize();
  std::printf("%d %d\n", turns[0], turns[63]);
}
