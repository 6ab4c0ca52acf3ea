// With -G, temporaries that have no name share a stretch of the local depot. Here it starts with the `float3`, at an
// offset that is no multiple of 8, and goes on with the compiler's own pointer to that.
// also optimized
#include <cstdio>

__device__ __noinline__ float sum_of(const int &first, const float3 &rest) { return first + rest.x + rest.z; }

__global__ void pass_temporaries(int seed) {
  const float sum = sum_of(seed + 1, make_float3(seed, 0, 2 * seed));
  printf("%.1f\n", sum);
}

int main() {
  pass_temporaries<<<1, 1>>>(2);
  cudaDeviceSynchronize();
}
