// flags: -O2
#include <cstdio>
#include <cstring>

__global__ void count(int* total) { atomicAdd(total, 1); }

int main() {
  int *total, *staging, *d_batch;
  cudaMallocManaged(&total, sizeof(int));
  cudaMallocHost(&staging, 4096);
  cudaMalloc(&d_batch, 4096);
  *total = 0;
  count<<<2, 32>>>(total);
  std::printf("%d\n", *total);  // expect: stream-race

  std::memset(staging, 1, 4096);
  cudaMemcpyAsync(d_batch, staging, 2048, cudaMemcpyHostToDevice);
  staging[512] = staging[0];
  std::memset(staging, 2, 4096);  // expect: stream-race
  cudaFree(total);
  cudaFree(d_batch);
  cudaFreeHost(staging);
}
