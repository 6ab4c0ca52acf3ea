#include <cstdio>

__global__ void sum_rows(const float* matrix, int stride, float* sums) {
  float4 row = *(const float4*)(matrix + threadIdx.x * stride);
  sums[threadIdx.x] = row.x + row.y + row.z + row.w;
}

__global__ void two_arrays(float* sums, int n) {
  extern __shared__ double memory[];
  double* means = memory;
  int* counts = (int*)(means + n);
  counts[threadIdx.x] = 1;
  means[threadIdx.x] = 0.5;
  __syncthreads();
  sums[threadIdx.x] += counts[0];
}

int main() {
  float last, *matrix, *sums;
  cudaMalloc(&matrix, 24 * sizeof(float));
  cudaMemset(matrix, 0, 24 * sizeof(float));
  cudaMalloc(&sums, 3 * sizeof(float));
  sum_rows<<<1, 3>>>(matrix, 8, sums);
  two_arrays<<<1, 3, 3 * (sizeof(int) + sizeof(double))>>>(sums, 3);
  cudaMemcpy(&last, sums + 2, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%g\n", last);
  cudaFree(matrix);
  cudaFree(sums);
}
