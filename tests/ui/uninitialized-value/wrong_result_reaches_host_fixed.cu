#include <cstdio>

__global__ void add(int* total) { *total += 5; }

int main() {
  int total, *d_total, *managed;
  cudaMalloc(&d_total, sizeof(int));
  cudaMallocManaged(&managed, sizeof(int));
  cudaMemset(d_total, 0, sizeof(int));
  *managed = 0;
  add<<<1, 1>>>(d_total);
  add<<<1, 1>>>(managed);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  std::printf("%d %d\n", total, *managed);
  cudaFree(d_total);
  cudaFree(managed);
}
