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
  cudaDeviceSynchronize();
  std::printf("%d\n", *total);

  std::memset(staging, 1, 4096);
  cudaMemcpyAsync(d_batch, staging, 2048, cudaMemcpyHostToDevice);
  staging[512] = staging[0];
  cudaStreamSynchronize(0);
  std::memset(staging, 2, 4096);
  cudaFree(total);
  cudaFree(d_batch);
  cudaFreeHost(staging);
}
