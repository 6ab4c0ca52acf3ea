#include <cstdio>

__global__ void fill(int* out) { out[threadIdx.x] = 1; }

int main() {
  const int n = 100;
  int out[n], *d_out;
  cudaMalloc(&d_out, 2048 * sizeof(int));
  fill<<<(n + 255) / 256, 256>>>(d_out);
  fill<<<1, 1024>>>(d_out);
  cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
  fill<<<1, 256, 65536>>>(d_out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  std::printf("%d\n", out[0]);
  cudaFree(d_out);
}
