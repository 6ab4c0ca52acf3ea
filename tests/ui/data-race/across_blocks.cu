#include <cstdio>

__device__ int line[65], owner[32], total, hits, partial[2], arrivals, parts[2], finished;
__device__ unsigned long long pair;

__global__ void smooth() {
  int i = blockIdx.x * 32 + threadIdx.x;
  line[i] = line[(i + 32) % 64] + 1;  // expect: data-race
}

__global__ void claim() { owner[threadIdx.x] = blockIdx.x; }  // expect: data-race

__global__ void count() {
  if (blockIdx.x == 0) total = 0;  // expect: data-race
  atomicAdd(&total, 1);
}

__global__ void tally() { atomicAdd_block(&hits, 1); }  // expect: data-race

__global__ void count_halves() {
  if (blockIdx.x == 0) atomicAdd(&pair, 1ull);
  if (blockIdx.x == 1) atomicAdd((unsigned*)&pair, 1u);  // expect: data-race
}

__global__ void last_block_adds() {
  partial[blockIdx.x] = 10;
  if (atomicAdd(&arrivals, 1) == 0) return;
  total += partial[1 - blockIdx.x];  // expect: data-race
}

__global__ void only_writers_fence() {
  parts[blockIdx.x] = 100;
  __threadfence();
  if (atomicAdd(&finished, 1) == 0) return;
  total += parts[1 - blockIdx.x];  // expect: data-race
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
