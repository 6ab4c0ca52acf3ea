// Plain reads that seed a compare-and-swap loop, or spare it, are no race.
#include <cstdio>

__device__ void raise_to(float *highest, float value) {
  if (*highest >= value) return;
  int *const bits = reinterpret_cast<int *>(highest);
  int seen = *bits;
  while (__int_as_float(seen) < value) {
    const int before = atomicCAS(bits, seen, __float_as_int(value));
    if (before == seen) break;
    seen = before;
  }
}

__managed__ float highest;

__global__ void find_highest() { raise_to(&highest, (blockIdx.x * blockDim.x + threadIdx.x) * 37 % 101); }

int main() {
  find_highest<<<3, 64>>>();
  cudaDeviceSynchronize();
  printf("%g\n", highest);
}
