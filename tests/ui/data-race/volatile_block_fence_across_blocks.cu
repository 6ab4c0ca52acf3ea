// Sums an array in one launch: the last block to take a ticket adds up the partial sums.
#include <cstdio>

const int kBlocks = 8, kThreads = 64;

__device__ unsigned tickets = 0;

__global__ void sumAll(const int* data, volatile int* partial, int* total) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, data[blockIdx.x * kThreads + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x != 0) return;

  partial[blockIdx.x] = sum;
  __threadfence_block();
  if (atomicAdd(&tickets, 1u) == gridDim.x - 1) {
    __threadfence_block();
    int all = 0;
    for (int b = 0; b < kBlocks; b++) all += partial[b];  // expect: data-race
    *total = all;
  }
}

int main() {
  int data[kBlocks * kThreads];
  for (int i = 0; i < kBlocks * kThreads; i++) data[i] = i % 19;

  int *dData, *dPartial, *dTotal;
  cudaMalloc(&dData, sizeof data);
  cudaMalloc(&dPartial, kBlocks * sizeof(int));
  cudaMalloc(&dTotal, sizeof(int));
  cudaMemcpy(dData, data, sizeof data, cudaMemcpyHostToDevice);

  sumAll<<<kBlocks, kThreads>>>(dData, dPartial, dTotal);

  int total = 0;
  cudaMemcpy(&total, dTotal, sizeof(int), cudaMemcpyDeviceToHost);
  printf("sum = %d\n", total);
  cudaFree(dData);
  cudaFree(dPartial);
  cudaFree(dTotal);
  return 0;
}
