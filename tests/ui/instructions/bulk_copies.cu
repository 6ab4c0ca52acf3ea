// flags: -arch=sm_90 -lcuda
// The expected output is an H100's.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "hopper.cuh"

constexpr int room = 4096;
enum Form { load, load_3d, store, add, maximum, pixels };

template <Form form>
__global__ void move(const __grid_constant__ CUtensorMap map, int x, int y, int bytes, int offset, uint32_t* out) {
  __shared__ alignas(1024) uint32_t space[room / 4];
  __shared__ uint64_t filled;
  for (int i = threadIdx.x; i < room / 4; i += 32) space[i] = 0x3c004000 + 0x10001 * i;
  if (threadIdx.x == 0) ptx::mbarrier_init(&filled, 1);
  ptx::fence_proxy_async();
  __syncthreads();
  uint32_t* tile = space + offset / 4;
  if (threadIdx.x == 0) {
    expect_bytes(&filled, bytes);
    if (form == load) ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &map, {x, y}, &filled);
    if (form == load_3d) ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &map, {x, y, 1}, &filled);
    if (form == store) ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, {x, y}, tile);
    if (form == add) ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &map, {x, y}, tile);
    if (form == maximum) ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_max, &map, {x, y}, tile);
    if (form == pixels) {
      asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
                   " [%0], [%1, {0, %3, %4, 0}], [%2], {%5, %6};" ::"r"(shared_address(tile)), "l"(&map),
                   "r"(shared_address(&filled)), "r"(x), "r"(y), "h"(short{1}), "h"(short{2}) : "memory");
    }
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
  wait_for(&filled, 0);
  for (int i = threadIdx.x; i < room / 4; i += 32) out[i] = space[i];
}

// A multicast, a copy and stores into another block, an atomic there, and plain copies back.
__global__ void __cluster_dims__(2, 2, 1) share(const uint32_t* in, uint32_t* out) {
  __shared__ alignas(16) uint32_t common[32], own[32], theirs[32], stored[32];
  __shared__ uint32_t total;
  __shared__ uint64_t filled;
  const auto cluster = cooperative_groups::this_cluster();
  const int rank = cluster.block_rank(), next = (rank + 1) % 4;
  own[threadIdx.x] = 100 * rank + threadIdx.x + 1000 * blockIdx.x + 10000 * __clusterIdx().x;
  if (threadIdx.x == 0) total = 0, ptx::mbarrier_init(&filled, 1), expect_bytes(&filled, 3 * sizeof own);
  ptx::fence_proxy_async();
  cluster.sync();
  uint64_t* their_barrier = cluster.map_shared_rank(&filled, next);
  if (threadIdx.x == 0) {
    if (rank == 2) {
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], %3;"
                   ::"r"(shared_address(common)), "l"(in), "r"(shared_address(&filled)), "h"(short{15}) : "memory");
    }
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, cluster.map_shared_rank(theirs, next), own, sizeof own, their_barrier);
  }
  ptx::st_async(cluster.map_shared_rank(stored, next) + threadIdx.x, 7u * rank + threadIdx.x, their_barrier);
  atomicAdd(cluster.map_shared_rank(&total, next), rank + 1);
  wait_for(&filled, 0);
  cluster.sync();
  own[threadIdx.x] = common[threadIdx.x] + 3 * theirs[threadIdx.x] + 5 * stored[threadIdx.x] + total +
                     cluster.query_shared_rank(their_barrier) + __isShared(their_barrier) + __isClusterShared(their_barrier);
  ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x != 0) return;
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + 32 * (1 + blockIdx.x + 4 * blockIdx.y), own, sizeof own);
  ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, out, own, sizeof own);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
}

char* tensor;
uint32_t* out;
constexpr int tensor_bytes = 16384;

void refill() {
  std::vector<uint32_t> words(tensor_bytes / 4);
  for (size_t i = 0; i < words.size(); ++i) words[i] = 0x3f803800 + 0x10400 * (i % 251) + i % 3;
  cudaMemcpy(tensor, words.data(), tensor_bytes, cudaMemcpyHostToDevice);
}

// The tensor has rows of 200 bytes, 256 apart.
template <Form form>
void run(const char* name, CUtensorMapDataType type, int size, int row_bytes, int swizzle, int x, int y, int step = 1,
         int offset = 0, bool fills_with_nan = false) {
  refill();
  const cuuint64_t extents[] = {cuuint64_t(200 / size), 20, 3}, strides[] = {256, 5120};
  const cuuint32_t box[] = {cuuint32_t(row_bytes / size), 11, 2}, steps[] = {1, cuuint32_t(step), 1};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, type, form == load_3d ? 3 : 2, tensor, extents, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                         CUtensorMapSwizzle(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(fills_with_nan));
  const int bytes = form > load_3d ? 0 : row_bytes * ((11 + step - 1) / step) * (form == load_3d ? 2 : 1);
  move<form><<<1, 32>>>(map, x, y, bytes, offset, out);
  form > load_3d ? print_digest(name, tensor, tensor_bytes) : print_digest(name, out, room);
}

void run_pixels(const char* name, cuuint32_t step) {
  refill();
  const cuuint64_t extents[] = {8, 6, 5, 4}, strides[] = {32, 192, 960};
  const cuuint32_t steps[] = {1, step, step, 1};
  const int lower[] = {-1, -1}, upper[] = {-1, -2};
  CUtensorMap map;
  cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 4, tensor, extents, strides, lower, upper, 8, 40, steps,
                          CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  move<pixels><<<1, 32>>>(map, 1, -1, 40 * 32, 0, out);
  print_digest(name, out, room);
}

int main() {
  cudaMalloc(&tensor, tensor_bytes);
  cudaMalloc(&out, room);
  const auto f16 = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, f32 = CU_TENSOR_MAP_DATA_TYPE_FLOAT32, u8 = CU_TENSOR_MAP_DATA_TYPE_UINT8;
  run<load>("plain", f32, 4, 48, 0, 4, 3);
  run<load>("past the end", u8, 1, 64, 0, 160, 15);
  run<load>("before the start", f16, 2, 64, 0, -8, -2);
  run<load>("swizzle 32", f16, 2, 32, 1, 8, 1);
  run<load>("swizzle 64", f16, 2, 64, 2, 8, 1);
  run<load>("swizzle 128", f16, 2, 128, 3, 48, 12);
  run<load>("swizzle 128, shifted", f16, 2, 128, 3, 0, 0, 1, 384);
  run<load>("swizzle 128, narrow", f16, 2, 32, 3, 8, 1);
  run<load>("every third row", f32, 4, 32, 0, 0, 2, 3);
  run<load>("NaN, half", f16, 2, 64, 0, 80, 15, 1, 0, true);
  run<load>("NaN, float", f32, 4, 64, 0, 40, 15, 1, 0, true);
  run<load>("NaN, double", CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8, 64, 0, 20, 15, 1, 0, true);
  run<load>("tf32", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4, 64, 0, 0, 0);
  run<load_3d>("three dimensions", f32, 4, 64, 2, 40, 12);
  run<store>("store", f16, 2, 128, 3, 0, 12);
  run<store>("store past the end", f16, 2, 128, 3, 48, 12);
  run<add>("add floats", f32, 4, 64, 0, 8, 12);
  run<add>("add halves", f16, 2, 64, 2, 8, 1);
  run<maximum>("larger bfloats", CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, 64, 0, 8, 1);
  run_pixels("pixels", 1);
  run_pixels("every second pixel", 2);
  cudaMemset(out, 0, room);
  share<<<dim3(4, 2), 32>>>(reinterpret_cast<uint32_t*>(tensor), out);
  print_digest("cluster", out, room);
  cudaFree(tensor);
  cudaFree(out);
}
