#include <cuda_pipeline.h>

#include <cstdio>

__global__ void reverse(int* values) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  values[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void swap_pairs(int* values) {
  __shared__ volatile int pairs[32];
  pairs[threadIdx.x] = threadIdx.x;
  __syncwarp();
  values[threadIdx.x] += pairs[threadIdx.x ^ 1];
}

__global__ void shift(int* values) {
  int next = values[(threadIdx.x + 32) % 64];
  __syncthreads();
  values[threadIdx.x] = next;
}

__global__ void sum(int* values) {
  atomicAdd(&values[64], values[threadIdx.x]);
}

__global__ void choose_pivot(int* values) {
  __shared__ int pivot;
  if (threadIdx.x == 0) pivot = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] -= pivot;
}

__global__ void keep_one(int* values) {
  if (threadIdx.x == 0) values[65] = threadIdx.x;
}

__global__ void stage(int* values) {
  __shared__ int staged[64];
  __pipeline_memcpy_async(&staged[threadIdx.x], &values[threadIdx.x], sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  values[64 + threadIdx.x] += staged[threadIdx.x];
}

int main() {
  int total, *values;
  cudaMalloc(&values, 128 * sizeof(int));
  cudaMemset(values, 0, 128 * sizeof(int));
  reverse<<<1, 64>>>(values);
  swap_pairs<<<1, 32>>>(values);
  shift<<<1, 64>>>(values);
  sum<<<1, 64>>>(values);
  choose_pivot<<<1, 64>>>(values);
  keep_one<<<1, 64>>>(values);
  stage<<<1, 64>>>(values);
  cudaMemcpy(&total, values + 64, sizeof total, cudaMemcpyDeviceToHost);
  std::printf("%d\n", total);
  cudaFree(values);
}
