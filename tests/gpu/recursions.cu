// A sample that took one of these functions for the other would store out of bounds.
#include <cstdio>

__device__ __noinline__ int far(int depth) { return depth < 2 ? 1000 : far(depth - 1) + far(depth - 2); }
__device__ __noinline__ int near(int depth) { return depth < 2 ? depth : near(depth - 1) - near(depth - 2); }
__global__ void store(int* out, int depth) {
  const int value = far(depth);
  out[near(depth)] = value;
}

int main() {
  int *out, value;
  cudaMalloc(&out, sizeof value);
  store<<<1, 1>>>(out, 3);
  cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d\n", value);
  cudaFree(out);
}
