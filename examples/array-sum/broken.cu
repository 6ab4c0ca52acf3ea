// Adds up an array of doubles with a single GPU thread.
#include <cstdio>

__global__ void total(const double *values, double *result, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  *result = sum;
}

int main() {
  const int count = 10;
  double values[count], result[0];
  for (int i = 0; i < count; i++) values[i] = 1.5 * i;

  double *d_values, *d_result;
  cudaMalloc(&d_values, sizeof(values));
  cudaMalloc(&d_result, sizeof(double));
  cudaMemcpy(d_values, values, sizeof(values), cudaMemcpyHostToDevice);
  total<<<1, 1>>>(d_values, d_result, count);
  cudaMemcpy(result, d_result, sizeof(double), cudaMemcpyDeviceToHost);
  printf("%f\n", result[0]);

  cudaFree(d_values);
  cudaFree(d_result);
  return 0;
}
