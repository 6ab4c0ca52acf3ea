#include <cstdio>

__device__ int line[65], smoothed[64], owner[64], total, hits, partial[2], arrivals, parts[2], finished;
__device__ unsigned long long pair;

__global__ void smooth() {
  int i = blockIdx.x * 32 + threadIdx.x;
  smoothed[i] = line[(i + 32) % 64] + 1;
}

__global__ void claim() { owner[blockIdx.x * 32 + threadIdx.x] = blockIdx.x; }

__global__ void count() {
  atomicAdd(&total, 1);
}

__global__ void tally() { atomicAdd(&hits, 1); }

__global__ void count_halves() {
  if (blockIdx.x == 0) atomicAdd(&pair, 1ull);
  if (blockIdx.x == 1) atomicAdd(&pair, 1ull);
}

__global__ void last_block_adds() {
  partial[blockIdx.x] = 10;
  __threadfence();
  if (atomicAdd(&arrivals, 1) == 0) return;
  __threadfence();
  total += partial[1 - blockIdx.x];
}

__global__ void only_writers_fence() {
  parts[blockIdx.x] = 100;
  __threadfence();
  if (atomicAdd(&finished, 1) == 0) return;
  __threadfence();
  total += parts[1 - blockIdx.x];
}

int main() {
  smooth<<<2, 32>>>();
  claim<<<2, 32>>>();
  count<<<2, 1>>>();
  tally<<<2, 1>>>();
  count_halves<<<2, 1>>>();
  last_block_adds<<<2, 1>>>();
  only_writers_fence<<<2, 1>>>();
  int result;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  std::printf("%d\n", result);
}
