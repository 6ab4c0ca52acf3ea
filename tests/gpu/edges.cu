// Correct uses at the edges of what a GPU run knows.
#include <cstdio>
#include <cuda/atomic>

__global__ void count_in_last_bytes(unsigned char* counters) {
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(counters[4]).fetch_add(1);
  const auto address = reinterpret_cast<size_t>(counters + 5);
  atomicAdd(reinterpret_cast<unsigned*>(address & ~size_t{3}), 1U << 8 * (address & 3));
}

__global__ void take(int** block) { *block = static_cast<int*>(malloc(4 * sizeof(int))); }

__global__ void give_back(int* block, unsigned char* last) {
  *last = block[3];
  free(block);
}

int main() {
  unsigned char *counters, result[6];
  int **on_device, *block;
  cudaMalloc(&counters, sizeof result);
  cudaMalloc(&on_device, sizeof block);
  cudaMemset(counters, 0, sizeof result);
  count_in_last_bytes<<<1, 7>>>(counters);
  take<<<1, 1>>>(on_device);
  cudaMemcpy(&block, on_device, sizeof block, cudaMemcpyDeviceToHost);
  cudaMemset(block, 9, 4 * sizeof(int));
  give_back<<<1, 1>>>(block, counters);
  cudaMemcpy(result, counters, sizeof result, cudaMemcpyDeviceToHost);
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  std::printf("%d %d %d %d\n", result[0], result[4], result[5], major);
  cudaFree(counters);
  cudaFree(on_device);
}
