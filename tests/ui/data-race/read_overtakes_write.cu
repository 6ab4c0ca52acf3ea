// What a missing barrier leaves unset is no finding of its own. What would be unset in any order is.
#include <cstdio>

__global__ void count_large(int* counts) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  const int other = tile[63 - threadIdx.x];  // expect: data-race
  counts[threadIdx.x] = 2 * other;
  if (other > 40) atomicAdd(&counts[64], 1);
}

__global__ void total(int* counts) {
  __shared__ int sum;
  sum += counts[64];  // expect: data-race
  __syncthreads();
  if (sum > 0) counts[threadIdx.x] = 0;  // expect: uninitialized-value
}

int main() {
  int on_host[65], *counts;
  cudaMalloc(&counts, sizeof on_host);
  cudaMemset(counts, 0, sizeof on_host);
  count_large<<<1, 64>>>(counts);
  cudaMemcpy(on_host, counts, sizeof on_host, cudaMemcpyDeviceToHost);
  total<<<1, 64>>>(counts);
  std::printf("%d\n", on_host[63]);
  cudaFree(counts);
}
