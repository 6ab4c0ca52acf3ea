#include <cstdio>

__global__ void describe(size_t count, float mean) {
  printf("%zu values\n", count);  // expect: printf-format
  printf("mean %d\n", mean);  // expect: printf-format
  printf("thread %d of %d\n", threadIdx.x);  // expect: printf-format
  printf("half: %f\n", int(count) / 2);  // expect: printf-format
}

int main() {
  describe<<<1, 1>>>(10, 2.5f);
  cudaDeviceSynchronize();
}
