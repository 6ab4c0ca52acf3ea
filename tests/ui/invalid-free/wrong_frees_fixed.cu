#include <cstdio>
#include <cstdlib>

int main() {
  int *twice, *moved, *pinned, *managed;
  int* plain = static_cast<int*>(std::malloc(64));
  cudaMalloc(&twice, 64);
  cudaMalloc(&moved, 64);
  cudaMallocHost(&pinned, 64);
  cudaMallocManaged(&managed, 64);
  cudaFree(twice);
  cudaFree(moved);
  cudaFreeHost(pinned);
  cudaFree(managed);
  std::free(plain);
  std::puts("done");
}
