#include <cstdio>

int main() {
  int *d_value, *staging;
  cudaMalloc(&d_value, sizeof(int));
  cudaMallocHost(&staging, sizeof(int));
  cudaMemset(d_value, 0, sizeof(int));
  *staging = 4;
  std::printf("%d\n", *staging);
  cudaFree(d_value);
  cudaFreeHost(staging);
}
