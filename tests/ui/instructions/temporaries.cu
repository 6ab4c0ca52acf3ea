// With -G, temporaries that have no name share a stretch of the local depot, which here starts at an odd offset.
// also optimized
#include <cstdio>

__device__ __noinline__ int first_of(const char *text) { return text[0]; }
__device__ __noinline__ float sum_of(const short &small, const double &wide, const float4 &widest) {
  const float4 copy = widest;
  return small + wide + copy.x + copy.w;
}

__global__ void pass_temporaries(int seed) {
  char name[3];
  for (int i = 0; i < 3; ++i) name[i] = seed + i;
  const float sum = sum_of(short(seed), seed * 0.5, make_float4(seed, 0, 0, 2 * seed));
  printf("%d %.1f\n", first_of(name + threadIdx.x), sum);
}

int main() {
  pass_temporaries<<<1, 2>>>(2);
  cudaDeviceSynchronize();
}
