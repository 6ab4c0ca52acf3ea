// options: --devices=2
#include <cstdio>

__global__ void set(int* value) { *value = 3; }

int main() {
  int value, *d_value, *d_copy;
  cudaMalloc(&d_value, sizeof(int));
  cudaSetDevice(1);
  cudaMalloc(&d_copy, sizeof(int));
  cudaDeviceEnablePeerAccess(0, 0);
  set<<<1, 1>>>(d_value);
  cudaMemcpyPeer(d_copy, 1, d_value, 0, sizeof(int));
  cudaMemcpy(&value, d_copy, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(d_value);
  cudaFree(d_copy);
  std::printf("%d\n", value);
}
