#include <cstdio>

__managed__ int counts[32];

__global__ void count_positive(const float* samples) {
  if (samples[threadIdx.x] > 0) counts[threadIdx.x] = 1;
}

__global__ void scatter() {
  __shared__ int target[32];
  target[threadIdx.x] = 31 - threadIdx.x;
  counts[target[threadIdx.x]] = 2;
}

__global__ void print_sum(int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) sum += i;
  printf("%d\n", sum);
}

int main() {
  float* samples;
  cudaMalloc(&samples, 32 * sizeof(float));
  cudaMemset(samples, 0, 32 * sizeof(float));
  count_positive<<<1, 32>>>(samples);
  scatter<<<1, 32>>>();
  print_sum<<<1, 1>>>(5);
  cudaDeviceSynchronize();
  cudaFree(samples);
}
