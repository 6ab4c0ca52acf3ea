// Builds a table in scratch memory from the stream's pool, and downloads its running sums into pinned memory.
#include <cstdio>

__global__ void odds(int* table) { table[threadIdx.x] = 2 * threadIdx.x + 1; }

__global__ void runningSums(const int* table, int* sums) {
  int sum = 0;
  for (int k = 0; k <= threadIdx.x; k++) sum += table[k];
  sums[threadIdx.x] = sum;
}

int main() {
  const int n = 64;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *table, *dSums, *sums;
  cudaMalloc(&dSums, n * sizeof(int));
  cudaMallocHost(&sums, n * sizeof(int));
  cudaMallocAsync(&table, n * sizeof(int), stream);

  odds<<<1, n, 0, stream>>>(table);
  runningSums<<<1, n, 0, stream>>>(table, dSums);
  cudaStreamSynchronize(stream);

  cudaMemcpyAsync(sums, dSums, n * sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaFree(table);
  printf("%d %d\n", sums[3], sums[n - 1]);  // expect: stream-race

  cudaFreeHost(sums);
  cudaFree(dSums);
  cudaStreamDestroy(stream);
  return 0;
}
