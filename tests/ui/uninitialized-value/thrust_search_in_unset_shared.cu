// Puts each value into a bucket, by a binary search over bucket edges that the block keeps in shared memory.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <cstdio>

const int kEdges = 48, kThreads = 32;

__global__ void classify(int* buckets) {
  __shared__ int edges[kEdges];
  edges[threadIdx.x] = 10 * threadIdx.x;
  __syncthreads();
  int value = 15 * threadIdx.x;
  buckets[threadIdx.x] =
      thrust::upper_bound(thrust::seq, edges, edges + kEdges, value) - edges;  // expect: uninitialized-value
}

int main() {
  int buckets[kThreads], *dBuckets;
  cudaMalloc(&dBuckets, sizeof buckets);
  classify<<<1, kThreads>>>(dBuckets);
  cudaMemcpy(buckets, dBuckets, sizeof buckets, cudaMemcpyDeviceToHost);
  printf("%d %d\n", buckets[3], buckets[kThreads - 1]);
  cudaFree(dBuckets);
  return 0;
}
