#include <cstdio>

__managed__ int sums[4] = {6, 0, 8, 9}, sizes[4] = {3, 0, 2, 1}, means[4], buckets[4];

__global__ void mean() {
  int group = threadIdx.x;
  means[group] = sums[group] / sizes[group];  // expect: division-by-zero
}

__global__ void hash(int bucket_count) {
  atomicAdd(&buckets[threadIdx.x % bucket_count], 1);  // expect: division-by-zero
}

int main() {
  mean<<<1, 4>>>();
  hash<<<1, 4>>>(0);
  cudaDeviceSynchronize();
  std::printf("%d %d\n", means[0], means[1]);
}
