#include <cstdio>
#include <numeric>

__global__ void take(int* has_one) {
  __shared__ int left;
  if (threadIdx.x == 0) left = 40;
  __syncthreads();
  has_one[threadIdx.x] = atomicSub(&left, 1) > 0;
}

int main() {
  int *has_one, taken[64];
  cudaMalloc(&has_one, sizeof taken);
  take<<<1, 64>>>(has_one);
  cudaMemcpy(taken, has_one, sizeof taken, cudaMemcpyDeviceToHost);
  std::printf("%d\n", std::accumulate(taken, taken + 64, 0));
  cudaFree(has_one);
}
