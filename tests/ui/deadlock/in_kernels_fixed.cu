#include <cstdio>

__device__ int lock, arrived, stock = 1;

__global__ void take_one() {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  __threadfence();
  if (stock > 0) --stock;
  __threadfence();
  atomicExch(&lock, 0);
}

__global__ void wait_for_all_blocks() {
  if (threadIdx.x != 0) return;
  atomicAdd(&arrived, 1);
  while (atomicAdd(&arrived, 0) < gridDim.x) continue;
}

__global__ void counted_barrier() {
  if (threadIdx.x < 64) asm volatile("bar.sync 1, 64;");
  __syncthreads();
}

int main() {
  take_one<<<3, 1>>>();
  wait_for_all_blocks<<<100, 1024>>>();
  counted_barrier<<<1, 96>>>();
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
