// An in-place prefix sum by doubling: the same buffer is passed as the input and as the output.
#include <cstdio>

const int kCount = 64;

__global__ void prefixSums(const int* __restrict__ in, int* __restrict__ out) {
  int t = threadIdx.x;
  for (int gap = 1; gap < kCount; gap *= 2) {
    int sum = in[t] + (t >= gap ? in[t - gap] : 0);  // expect: data-race
    __syncthreads();
    out[t] = sum;
    __syncthreads();
  }
}

int main() {
  int data[kCount], *dData;
  for (int i = 0; i < kCount; i++) data[i] = i + 1;
  cudaMalloc(&dData, sizeof data);
  cudaMemcpy(dData, data, sizeof data, cudaMemcpyHostToDevice);

  prefixSums<<<1, kCount>>>(dData, dData);

  cudaMemcpy(data, dData, sizeof data, cudaMemcpyDeviceToHost);
  printf("%d %d\n", data[9], data[kCount - 1]);
  cudaFree(dData);
  return 0;
}
