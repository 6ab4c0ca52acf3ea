#include <cstdio>

int main() {
  int *d_value, *staging;
  cudaMalloc(&d_value, sizeof(int));
  cudaMallocHost(&staging, sizeof(int));
  cudaFree(d_value);
  cudaMemset(d_value, 0, sizeof(int));  // expect: use-after-free
  cudaFreeHost(staging);
  *staging = 4;  // expect: use-after-free
}
