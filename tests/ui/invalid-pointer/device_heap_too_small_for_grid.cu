// Every thread takes 16 KB of scratch space from the device heap while it works: 64 MB over the whole grid.
#include <cstdio>

const int kBlocks = 128, kThreads = 32, kSlots = 4096;

__global__ void distinctHashes(int* total) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  int* table = (int*)malloc(kSlots * sizeof(int));
  for (int k = 0; k < 16; k++) table[(id + k * k * 64) % kSlots] = 0;  // expect: invalid-pointer
  int distinct = 0;
  for (int k = 0; k < 16; k++) distinct += table[(id + k * k * 64) % kSlots]++ == 0;  // expect: invalid-pointer
  atomicAdd(total, distinct);
  free(table);
}

int main() {
  int *dTotal, total = 0;
  cudaMalloc(&dTotal, sizeof(int));
  cudaMemset(dTotal, 0, sizeof(int));

  distinctHashes<<<kBlocks, kThreads>>>(dTotal);

  cudaMemcpy(&total, dTotal, sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d\n", total);
  cudaFree(dTotal);
  return 0;
}
