// One warp hands a table to another through shared memory, with a volatile flag and a block fence on each side.
#include <cstdio>

__global__ void handOver(int* out) {
  __shared__ int table[8];
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();

  if (threadIdx.x == 0) {
    for (int k = 0; k < 8; k++) table[k] = k * k;
    __threadfence_block();
    ready = 1;
  } else if (threadIdx.x >= 32) {
    while (ready == 0) {
    }
    __threadfence_block();
    out[threadIdx.x - 32] = table[threadIdx.x % 8] + 100;
  }
}

int main() {
  int out[32], *dOut;
  cudaMalloc(&dOut, sizeof out);
  handOver<<<1, 64>>>(dOut);
  cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost);
  printf("%d %d %d\n", out[0], out[3], out[31]);
  cudaFree(dOut);
  return 0;
}
