#include <cstdio>

int main() {
  int value = 7, *d_value;
  cudaMalloc(&d_value, sizeof(int));
  cudaMemcpy(d_value, &value, sizeof(int), cudaMemcpyHostToDevice);
  cudaMemcpy(&value, d_value, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(d_value);
  std::printf("%d\n", value);
}
