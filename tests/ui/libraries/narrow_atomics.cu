// Atomics on one or two bytes work on the word around them, which may be partly unset, in use, or not there at all.
#include <cstdio>
#include <cuda/atomic>

template <class T>
using Atomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

__device__ void add_by_hand(unsigned char* counter) {
  const size_t place = reinterpret_cast<size_t>(counter) & 3;
  unsigned* word = reinterpret_cast<unsigned*>(counter - place);
  unsigned seen = *word, expected;
  do {
    expected = seen;
    seen = atomicCAS(word, expected, expected + (1u << (8 * place)));
  } while (seen != expected);
}

__global__ void count(unsigned char* counters, short* highest, int* winners) {
  __shared__ bool taken;
  if (threadIdx.x == 0) Atomic<bool>(taken).store(false);
  __syncthreads();
  if (!Atomic<bool>(taken).exchange(true)) atomicAdd(winners, 1);
  Atomic<unsigned char>(counters[threadIdx.x % 5]).fetch_add(1);
  if (Atomic<unsigned char>(counters[4]).load() < 200) add_by_hand(&counters[5]);
  Atomic<short>(highest[0]).fetch_max(threadIdx.x);
  if (threadIdx.x == 0 && blockIdx.x == 0) counters[6] = 7;
}

int main() {
  unsigned char counters[7], *d_counters;
  short highest, *d_highest;
  int winners, *d_winners;
  cudaMalloc(&d_counters, sizeof counters);
  cudaMalloc(&d_highest, 2 * sizeof highest);
  cudaMalloc(&d_winners, sizeof winners);
  cudaMemset(d_counters, 0, 6);
  cudaMemset(d_highest, 0, sizeof highest);
  cudaMemset(d_winners, 0, sizeof winners);
  count<<<2, 40>>>(d_counters, d_highest, d_winners);
  cudaMemcpy(counters, d_counters, sizeof counters, cudaMemcpyDeviceToHost);
  cudaMemcpy(&highest, d_highest, sizeof highest, cudaMemcpyDeviceToHost);
  cudaMemcpy(&winners, d_winners, sizeof winners, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d, highest %d, %d winners\n", counters[4], counters[5], counters[6], highest, winners);
  cudaDeviceReset();
}
