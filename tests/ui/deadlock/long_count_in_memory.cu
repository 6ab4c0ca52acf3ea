// One thread counts to ten million in global memory, as a crude way to keep the device busy.
#include <cstdio>

__global__ void countUp(int* p) {
  while (*p < 10000000) ++*p;
}

int main() {
  int count = 0, *dCount;
  cudaMalloc(&dCount, sizeof(int));
  cudaMemset(dCount, 0, sizeof(int));
  countUp<<<1, 1>>>(dCount);
  cudaMemcpy(&count, dCount, sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d\n", count);
  cudaFree(dCount);
  return 0;
}
