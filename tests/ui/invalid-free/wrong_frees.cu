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
  cudaFree(twice);  // expect: invalid-free
  cudaFree(moved + 1);  // expect: invalid-free
  std::free(pinned);  // expect: invalid-free
  delete[] managed;  // expect: invalid-free
  cudaFree(plain);  // expect: invalid-free
  std::puts("done");
}
