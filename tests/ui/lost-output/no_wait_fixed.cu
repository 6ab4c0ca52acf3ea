#include <cstdio>

__global__ void greet() { printf("hello from %d\n", threadIdx.x); }

int main() {
  greet<<<1, 1>>>();
  std::puts("launched");
  cudaDeviceSynchronize();
}
