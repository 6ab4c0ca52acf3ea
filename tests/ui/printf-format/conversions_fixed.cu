#include <cstdio>

__global__ void describe(size_t count, float mean) {
  printf("%lu values\n", count);
  printf("mean %g\n", mean);
  printf("thread %d of %d\n", threadIdx.x, blockDim.x);
  printf("half: %d\n", int(count) / 2);
}

int main() {
  describe<<<1, 1>>>(10, 2.5f);
  cudaDeviceSynchronize();
}
