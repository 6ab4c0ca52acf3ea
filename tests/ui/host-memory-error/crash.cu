#include <cstdio>

int main() {
  cudaFree(nullptr);
  int* counts;
  std::printf("so far so good");
  counts[3] = 1;  // expect: host-memory-error
}
