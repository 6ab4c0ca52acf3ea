// flags: -arch=sm_90
#include "hopper.cuh"

__global__ void fetch(const int* in, int extra) {
  __shared__ alignas(16) int tile[64];
  __shared__ uint64_t filled;
  ptx::mbarrier_init(&filled, 1), ptx::fence_proxy_async();
  expect_bytes(&filled, sizeof tile + extra);
  ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, in, sizeof tile, &filled);
  while (!ptx::mbarrier_try_wait_parity(&filled, 0)) {}  // expect: deadlock
}

int main() {
  int* in;
  cudaMalloc(&in, 256), cudaMemset(in, 0, 256);
  fetch<<<1, 1>>>(in, 0);
  fetch<<<1, 1>>>(in, 16);
  cudaFree(in);
}
