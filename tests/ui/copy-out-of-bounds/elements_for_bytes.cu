#include <cstdio>

int main() {
  const int n = 16;
  float values[n] = {1, 2, 3}, *d_values;
  cudaMalloc(&d_values, n);  // expect: suspicious-size
  cudaMemcpy(d_values, values, n * sizeof(float), cudaMemcpyHostToDevice);  // expect: copy-out-of-bounds
  cudaMemcpy(values, d_values, sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(d_values);
  std::puts("done");
}
