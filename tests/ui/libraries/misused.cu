// options: --timeout 120
#include <cooperative_groups.h>
#include <mma.h>

#include <cuda/barrier>

using namespace nvcuda;

__global__ void clear_tile(float *tile) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> zeros;
  wmma::fill_fragment(zeros, 0);
  wmma::store_matrix_sync(tile, zeros, 16, wmma::mem_row_major);  // expect: warp-mask
}

__global__ void meet_all_blocks() {
  cooperative_groups::this_grid().sync();  // expect: device-assert
}

__global__ void wait_for_too_many() {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, 2 * blockDim.x);
  __syncthreads();
  barrier.arrive_and_wait();  // expect: deadlock
}

int main() {
  float *d_tile, tile[256];
  cudaMalloc(&d_tile, sizeof tile);
  clear_tile<<<1, 16>>>(d_tile);
  cudaMemcpy(tile, d_tile, sizeof tile, cudaMemcpyDeviceToHost);
  meet_all_blocks<<<2, 32>>>();
  wait_for_too_many<<<1, 32>>>();
  cudaDeviceSynchronize();
  cudaFree(d_tile);
  return tile[255] == 1;
}
