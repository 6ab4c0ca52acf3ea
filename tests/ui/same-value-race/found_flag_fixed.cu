#include <cstdio>

__managed__ int found;

__global__ void search(int divisor) {
  if (threadIdx.x % divisor == 0) atomicExch(&found, 1);
}

int main() {
  search<<<2, 64>>>(7);
  cudaDeviceSynchronize();
  std::printf("%d\n", found);
}
