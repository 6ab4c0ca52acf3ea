#include <cstdio>

__managed__ int results[3];

__global__ void short_mask() {
  int first = __shfl_sync(0xffffffff, threadIdx.x + 5, 0);
  if (threadIdx.x == 1) results[0] = first;
}

__global__ void vote_in_branch(int n) {
  unsigned mask = __ballot_sync(0xffffffff, threadIdx.x < n);
  if (threadIdx.x < n) {
    unsigned odd = __ballot_sync(mask, threadIdx.x % 2);
    if (threadIdx.x == 0) results[1] = __popc(odd);
  }
  __syncthreads();
}

__global__ void sum_partial_warp() {
  int sum = threadIdx.x < 20 ? 1 : 0;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (threadIdx.x == 0) results[2] = sum;
}

int main() {
  short_mask<<<1, 32>>>();
  vote_in_branch<<<1, 32>>>(20);
  sum_partial_warp<<<1, 32>>>();
  cudaDeviceSynchronize();
  std::printf("%d %d %d\n", results[0], results[1], results[2]);
}
