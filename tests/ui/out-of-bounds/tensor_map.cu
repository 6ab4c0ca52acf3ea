// flags: -arch=sm_90 -lcuda
#include "hopper.cuh"

__global__ void fetch(const __grid_constant__ CUtensorMap map, int row, int shift) {
  __shared__ alignas(128) float tile[2 * 8 * 8];
  __shared__ uint64_t filled;
  ptx::mbarrier_init(&filled, 1), ptx::fence_proxy_async();
  expect_bytes(&filled, 256);
  ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile + shift, &map, {0, row}, &filled);  // expect: out-of-bounds, misaligned-access
  wait_for(&filled, 0);
}

int main() {
  float* in;
  cudaMalloc(&in, 8 * 32 * sizeof(float)), cudaMemset(in, 0, 8 * 32 * sizeof(float));
  const cuuint32_t box[] = {8, 8}, steps[] = {1, 1};
  const cuuint64_t extents[] = {32, 16}, strides[] = {128}, elements[] = {34};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, in, extents, elements, box, steps, {}, {}, {}, {});  // expect: api-error
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, in, extents, strides, box, steps, {}, {}, {}, {});
  fetch<<<1, 1>>>(map, 0, 0);
  fetch<<<1, 1>>>(map, 8, 0);
  fetch<<<1, 1>>>(map, 0, 4);
  cudaFree(in);
}
