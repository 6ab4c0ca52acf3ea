// Three halves fill one and a half pairs. What is computed from the fourth never reaches the host.
// also optimized
#include <cuda_fp16.h>

#include <cstdio>

__global__ void square_and_add(__half2 *pairs) {
  const __half2 pair = pairs[threadIdx.x];
  const float2 wide = __half22float2(__hmul2(pair, pair));
  pairs[threadIdx.x] = __floats2half2_rn(wide.x + 1, wide.y + 1);
}

int main() {
  __half values[3] = {1.0f, 2.0f, 3.0f};
  __half2 *d_pairs;
  cudaMalloc(&d_pairs, 2 * sizeof(__half2));
  cudaMemcpy(d_pairs, values, sizeof values, cudaMemcpyHostToDevice);
  square_and_add<<<1, 2>>>(d_pairs);
  cudaMemcpy(values, d_pairs, sizeof values, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", float(values[0]), float(values[1]), float(values[2]));
  cudaFree(d_pairs);
}
