#include <cstdio>

__device__ int twice(int x) { return 2 * x; }
__device__ int (*operation)(int) = twice;

__global__ void clear(int* values) { values[threadIdx.x] = 0; }
__global__ void fill(int* values) { values[threadIdx.x] = 1; }
__global__ void apply() { printf("%d\n", operation(21)); }

int main() {
  int* null = nullptr;
  int* never_set;
  cudaMalloc(&null, 32 * sizeof(int));
  cudaMalloc(&never_set, 32 * sizeof(int));
  clear<<<1, 32>>>(null);
  fill<<<1, 32>>>(never_set);
  apply<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaFree(null);
  cudaFree(never_set);
}
