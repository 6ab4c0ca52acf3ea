#include <cstdio>

__global__ void print_last(const int* values) { printf("%d\n", values[7]); }  // expect: uninitialized-value

int main() {
  int* values = new int[8]();
  int* d_values;
  cudaMalloc(&d_values, 8 * sizeof(int));
  cudaMemcpy(d_values, values, sizeof(values), cudaMemcpyHostToDevice);  // expect: suspicious-size
  print_last<<<1, 1>>>(d_values);
  cudaFree(d_values);
  delete[] values;
}
