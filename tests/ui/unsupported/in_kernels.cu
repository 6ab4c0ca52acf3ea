// flags: -rdc=true
#include <cstdio>

__global__ void child() { printf("child\n"); }
__global__ void parent() { child<<<1, 1>>>(); }  // expect: unsupported

__global__ void count_events(unsigned* count) { asm volatile("mov.u32 %0, %%pm0;" : "=r"(*count)); }  // expect: unsupported

int main() {
  unsigned* count;
  cudaMalloc(&count, sizeof(unsigned));
  parent<<<1, 1>>>();
  count_events<<<1, 1>>>(count);
  cudaFree(count);
}
