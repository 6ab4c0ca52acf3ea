#include <cstdio>

__device__ float scale;
__device__ float result;

__host__ __device__ float scaled(float x) { return scale * x; }
__global__ void compute() { result = scaled(3); }

int main() {
  scale = 2;  // expect: device-pointer-on-host
  compute<<<1, 1>>>();
  cudaDeviceSynchronize();
  printf("%g\n", result);  // expect: device-pointer-on-host
}
