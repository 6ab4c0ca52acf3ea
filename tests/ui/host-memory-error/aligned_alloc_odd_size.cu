// Keeps its host array on a 1024-byte boundary. The size is no multiple of that, which glibc accepts.
#include <cstdio>
#include <cstdlib>

__global__ void negate(float* data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] = -data[i];
}

int main() {
  const int n = 1000;
  float *data = (float*)aligned_alloc(1024, n * sizeof(float)), *dData;
  for (int i = 0; i < n; i++) data[i] = i;
  cudaMalloc(&dData, n * sizeof(float));
  cudaMemcpy(dData, data, n * sizeof(float), cudaMemcpyHostToDevice);

  negate<<<(n + 255) / 256, 256>>>(dData, n);

  cudaMemcpy(data, dData, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%.0f %.0f\n", data[1], data[n - 1]);
  cudaFree(dData);
  free(data);
  return 0;
}
