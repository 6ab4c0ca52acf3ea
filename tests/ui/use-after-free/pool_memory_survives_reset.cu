// Keeps a result in memory from the stream-ordered allocator across a device reset, which does not free it.
#include <cstdio>

__global__ void cubes(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x * threadIdx.x; }

int main() {
  int out[32] = {0}, *dOut;
  cudaMallocAsync(&dOut, sizeof out, 0);
  cubes<<<1, 32>>>(dOut);
  cudaDeviceSynchronize();

  cudaDeviceReset();

  cudaError_t copied = cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost);
  cudaError_t freed = cudaFree(dOut);
  printf("%s %s %d %d\n", cudaGetErrorName(copied), cudaGetErrorName(freed), out[3], out[31]);
  return copied != cudaSuccess || freed != cudaSuccess;
}
