// flags: -rdc=true
#include <cstdio>

__global__ void fill(int* values) { values[threadIdx.x] = 5; }  // expect: data-race
__global__ void show(const int* values) { printf("%d\n", values[3]); }
__global__ void peek(const int* values, int* out) { *out = *values; }  // expect: invalid-pointer

__global__ void in_order(int* values) {
  fill<<<1, 4>>>(values);
  show<<<1, 1, 0, cudaStreamTailLaunch>>>(values);
}

__global__ void too_early(int* values) {
  fill<<<1, 4, 0, cudaStreamFireAndForget>>>(values);
  values[4] = values[3];
}

__device__ __noinline__ void pass_on(const int* values, int* out) { peek<<<1, 1>>>(values, out); }

__global__ void lends_shared(int* out) {
  __shared__ int own;
  own = 1;
  pass_on(&own, out);
}

__global__ void too_wide(int* values) { fill<<<1, 2000>>>(values); }  // expect: invalid-launch

int main() {
  int* values;
  cudaMalloc(&values, 32), cudaMemset(values, 0, 32);
  in_order<<<1, 1>>>(values);
  too_early<<<1, 1>>>(values);
  lends_shared<<<1, 1>>>(values);
  too_wide<<<1, 1>>>(values);
  cudaFree(values);
}
