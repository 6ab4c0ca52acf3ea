#include <cuda/atomic>

__global__ void count(unsigned char* counters) {
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device> counter(counters[threadIdx.x]);
  counter.fetch_add(1);  // expect: out-of-bounds
}

int main() {
  unsigned char* counters;
  cudaMalloc(&counters, 6);
  cudaMemset(counters, 0, 6);
  count<<<1, 7>>>(counters);
  cudaFree(counters);
}
