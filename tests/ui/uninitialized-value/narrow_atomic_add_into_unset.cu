// Counts the neighbours of each node in one byte, by adding to the 32-bit word that holds it.
#include <cstdint>
#include <cstdio>

const int kNodes = 16, kEdges = 96;

__device__ void addToByte(uint8_t* byte) {
  unsigned* word = (unsigned*)((uintptr_t)byte & ~(uintptr_t)3);
  atomicAdd(word, 1u << 8 * ((uintptr_t)byte & 3));
}

__global__ void degrees(uint8_t* degree) {
  int edge = threadIdx.x;
  addToByte(&degree[edge % kNodes]);
  addToByte(&degree[edge * edge % kNodes]);
}

int main() {
  uint8_t degree[kNodes], *dDegree;
  cudaMalloc(&dDegree, sizeof degree);

  degrees<<<1, kEdges>>>(dDegree);

  cudaMemcpy(degree, dDegree, sizeof degree, cudaMemcpyDeviceToHost);  // expect: uninitialized-value
  printf("%d %d %d\n", degree[0], degree[2], degree[9]);
  cudaFree(dDegree);
  return 0;
}
