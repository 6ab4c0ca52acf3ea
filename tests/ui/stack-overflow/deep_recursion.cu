#include <cstdio>

__device__ int triangle(int n) { return n == 0 ? 0 : n + triangle(n - 1); }  // expect: stack-overflow

__global__ void print_triangle(int n) { printf("%d\n", triangle(n)); }

int main() {
  print_triangle<<<1, 1>>>(500);
  cudaDeviceSynchronize();
}
