#include <cassert>
#include <cstdio>

__global__ void check_labels(int classes) {
  int label = threadIdx.x;
  assert(label < classes);
}

__global__ void check_block() {
  if (blockDim.x % 32 != 0) __trap();
}

int main() {
  check_labels<<<1, 10>>>(10);
  cudaDeviceSynchronize();
  check_block<<<1, 64>>>();
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
