// flags: -gencode=arch=compute_90a,code=sm_90a --device-code=optimized
// Each kernel makes one mistake with an asynchronous agent where `is_right` is false.
#include <cooperative_groups.h>

#include "hopper.cuh"

template <bool is_right>
__global__ void read_early(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ uint64_t filled;
  if (threadIdx.x == 0) ptx::mbarrier_init(&filled, 1), ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    expect_bytes(&filled, sizeof tile);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, in, sizeof tile, &filled);
  }
  while (!ptx::mbarrier_try_wait_parity(&filled, 0) && is_right) {}
  out[threadIdx.x] = tile[threadIdx.x];  // expect: data-race
  wait_for(&filled, 0);
}

template <bool is_right>
__global__ void no_proxy_fence(int* out) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  if (is_right) ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x != 0) return;
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, tile, sizeof tile);  // expect: data-race
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

template <bool is_right>
__global__ void reuse_early(int* out) {
  __shared__ alignas(16) int tile[4];
  for (int& each : tile) each = 1;
  ptx::fence_proxy_async();
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, tile, sizeof tile);
  ptx::cp_async_bulk_commit_group();
  if (is_right) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  static_cast<volatile int*>(tile)[2] = 7;  // expect: data-race
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

// All lanes may store one tile to one place, but not different ones.
template <bool is_right>
__global__ void store_by_all(int* out) {
  __shared__ alignas(16) int tile[32 * 4];
  for (int i = 0; i < 4; ++i) tile[4 * threadIdx.x + i] = threadIdx.x;
  ptx::fence_proxy_async();
  __syncthreads();
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, tile + (is_right ? 0 : 4 * threadIdx.x), 16);  // expect: data-race
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

template <bool is_right>
__global__ void accumulator_early(int* out) {
  __shared__ alignas(128) int tiles[1024];
  for (int i = threadIdx.x; i < 1024; i += 128) tiles[i] = 0;
  ptx::fence_proxy_async();
  __syncthreads();
  float d[4] = {};
  const uint64_t tile = descriptor(tiles, 128, 256);
  asm volatile("wgmma.fence.sync.aligned;");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(tile) : "memory");
  asm volatile("wgmma.commit_group.sync.aligned;");
  if (is_right) asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]) : : "memory");
  out[threadIdx.x] = d[0];  // expect: data-race
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

template <bool is_right>
__global__ void __cluster_dims__(2, 1, 1) not_started(int* out) {
  __shared__ int mail;
  auto cluster = cooperative_groups::this_cluster();
  if (is_right) cluster.sync();
  *cluster.map_shared_rank(&mail, cluster.block_rank() ^ 1) = 1;  // expect: data-race
  cluster.sync();
  out[blockIdx.x] = mail;
}

template <bool is_right>
__global__ void __cluster_dims__(2, 1, 1) exited(int* out) {
  __shared__ int mail;
  auto cluster = cooperative_groups::this_cluster();
  mail = blockIdx.x;
  cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&mail, cluster.block_rank() ^ 1);  // expect: data-race
  if (is_right) cluster.sync();
}

__global__ void produce(int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  out[0] = 1;
}

template <bool is_right>
__global__ void start_early(int* out) {
  if (is_right) cudaGridDependencySynchronize();
  out[1] = out[0];  // expect: stream-race
}

template <bool is_right>
void run_all(int* in, int* out) {
  read_early<is_right><<<1, 64>>>(in, out);
  no_proxy_fence<is_right><<<1, 64>>>(out);
  reuse_early<is_right><<<1, 1>>>(out);
  store_by_all<is_right><<<1, 32>>>(out);
  accumulator_early<is_right><<<1, 128>>>(out);
  not_started<is_right><<<2, 1>>>(out);
  exited<is_right><<<2, 1>>>(out);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t shape{1, 1, 0, nullptr, &early, 1};
  produce<<<1, 1>>>(out);
  cudaLaunchKernelEx(&shape, start_early<is_right>, out);
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 512), cudaMalloc(&out, 512), cudaMemset(in, 0, 512);
  run_all<true>(in, out);
  run_all<false>(in, out);
  cudaFree(in), cudaFree(out);
}
