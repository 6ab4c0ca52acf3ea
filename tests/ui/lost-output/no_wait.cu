#include <cstdio>

__global__ void greet() { printf("hello from %d\n", threadIdx.x); }

int main() {
  greet<<<1, 1>>>();  // expect: lost-output
  std::puts("launched");
}
