#include <cstdio>

int main() {
  int value = 7, *d_value;
  cudaMalloc(&d_value, sizeof(int));
  cudaMemcpy(d_value, &value, sizeof(int), cudaMemcpyHostToDevice);
  cudaFree(d_value);
  std::puts("done");
}
