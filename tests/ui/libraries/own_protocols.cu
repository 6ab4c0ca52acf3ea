// Calls inside which NVIDIA's headers branch on unset padding, or order accesses with no fence.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/set_operations.h>
#include <thrust/unique.h>

#include <cstdio>

constexpr int n = 3001;
__managed__ int keys[n], results[n];

__global__ void add_in_wide_tiles() {
  namespace cg = cooperative_groups;
  __shared__ int staged[128];
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  staged[threadIdx.x] = threadIdx.x;
  tile.sync();
  results[threadIdx.x] = cg::reduce(tile, staged[threadIdx.x ^ 32], cg::plus<int>()) + tile.any(threadIdx.x == 3);
}

int main() {
  for (int i = 0; i < n; ++i) keys[i] = i / 3;
  add_in_wide_tiles<<<1, 128>>>();
  cudaDeviceSynchronize();
  std::printf("%d %d\n", results[0], results[127]);
  thrust::inclusive_scan_by_key(thrust::device, keys, keys + n, keys, results, thrust::equal_to<int>(),
                                thrust::minimum<int>());
  std::printf("%d\n", results[n - 1]);
  std::printf("%td\n", thrust::set_intersection(thrust::device, keys, keys + 40, keys + 30, keys + n, results) - results);
  std::printf("%td\n", thrust::unique(thrust::device, keys, keys + n) - keys);
}
