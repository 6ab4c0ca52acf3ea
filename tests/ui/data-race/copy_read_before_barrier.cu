#include <cuda/barrier>

__global__ void stage(const int* in, int* out) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int tile[32];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int), barrier);
  out[threadIdx.x] = tile[threadIdx.x];  // expect: data-race
  barrier.arrive_and_wait();
  out[threadIdx.x] += tile[31 - threadIdx.x];
}

int main() {
  int* data;
  cudaMalloc(&data, 64 * sizeof(int));
  cudaMemset(data, 0, 64 * sizeof(int));
  stage<<<1, 32>>>(data, data + 32);
  cudaFree(data);
}
