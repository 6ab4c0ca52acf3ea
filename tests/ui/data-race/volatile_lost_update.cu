// Counts the even numbers of an array: each block counts its share and adds it to the total.
#include <cstdio>

__global__ void countEven(const int* data, volatile int* total) {
  int even = __syncthreads_count(data[blockIdx.x * blockDim.x + threadIdx.x] % 2 == 0);
  if (threadIdx.x == 0) *total += even;  // expect: data-race
}

int main() {
  const int blocks = 16, threads = 64, n = blocks * threads;
  int data[n];
  for (int i = 0; i < n; i++) data[i] = i * i % 37;

  int *dData, *dTotal;
  cudaMalloc(&dData, sizeof data);
  cudaMalloc(&dTotal, sizeof(int));
  cudaMemcpy(dData, data, sizeof data, cudaMemcpyHostToDevice);
  cudaMemset(dTotal, 0, sizeof(int));

  countEven<<<blocks, threads>>>(dData, dTotal);

  int total = 0;
  cudaMemcpy(&total, dTotal, sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d even\n", total);
  cudaFree(dData);
  cudaFree(dTotal);
  return 0;
}
