// options: --devices 2
// Both calls come after the work of both devices, and before their later work.
#include <cstdio>

__global__ void add(int* cell, int amount) { *cell += amount; }

int main() {
  int *cells[2], result = 0;
  for (int device : {0, 1}) {
    cudaSetDevice(device);
    cudaMalloc(&cells[device], sizeof(int));
    cudaMemset(cells[device], 0, sizeof(int));
  }
  add<<<1, 1>>>(cells[1], 1);
  cudaSetDevice(0);
  cudaMemcpy(cells[0], cells[1], sizeof(int), cudaMemcpyDeviceToDevice);
  add<<<1, 1>>>(cells[0], 10);
  cudaMemcpyPeer(cells[1], 1, cells[0], 0, sizeof(int));
  cudaSetDevice(1);
  add<<<1, 1>>>(cells[1], 100);
  cudaMemcpy(&result, cells[1], sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%d\n", result);
  for (int* cell : cells) cudaFree(cell);
}
