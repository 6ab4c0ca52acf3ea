// Fills a buffer from the stream's pool, and resets the device before it exits.
#include <cstdio>

__global__ void powersOfTwo(unsigned* out) { out[threadIdx.x] = 1u << threadIdx.x; }

int main() {
  unsigned out[32], *dOut;
  cudaMallocAsync(&dOut, sizeof out, 0);  // expect: leak
  powersOfTwo<<<1, 32>>>(dOut);
  cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost);
  printf("%u %u\n", out[10], out[31]);

  cudaDeviceReset();
  return 0;
}
