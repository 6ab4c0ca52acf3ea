#include <cstdio>

__device__ int twice(int x) { return 2 * x; }
__device__ int (*operation)(int);

__global__ void clear(int* values) { values[threadIdx.x] = 0; }  // expect: invalid-pointer
__global__ void fill(int* values) { values[threadIdx.x] = 1; }  // expect: invalid-pointer
__global__ void apply() { printf("%d\n", operation(21)); }  // expect: invalid-pointer

int main() {
  int* null = nullptr;
  int* never_set;
  clear<<<1, 32>>>(null);
  fill<<<1, 32>>>(never_set);
  apply<<<1, 1>>>();
  cudaDeviceSynchronize();
}
