// flags: -gencode=arch=compute_90a,code=sm_90a
// The expected output is an H100's. All inputs are small whole numbers, so that every sum is exact.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "hopper.cuh"

constexpr int room = 16384;
struct Layout {
  int start, leading, stride, swizzle, base_offset;
};

#define D8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define PRODUCT(name, Element, Sum, constraint, text)                                                            \
  __global__ void name(Layout layout, uint32_t* out) {                                                           \
    __shared__ alignas(1024) Element tile[2 * room / sizeof(Element)];                                           \
    for (int i = threadIdx.x; i < 2 * room / sizeof(Element); i += 128) tile[i] = Element((i * 7 + i / 13) % 5 - 2); \
    ptx::fence_proxy_async();                                                                                    \
    __syncthreads();                                                                                             \
    const char* start = reinterpret_cast<char*>(tile) + layout.start;                                            \
    const uint64_t a = descriptor(start, layout.leading, layout.stride, layout.swizzle) | uint64_t(layout.base_offset) << 49; \
    const uint32_t* own = reinterpret_cast<uint32_t*>(tile) + 4 * threadIdx.x;                                   \
    Sum d[8];                                                                                                    \
    for (int i = 0; i < 8; ++i) d[i] = constraint[1] == 'f' ? Sum(i + threadIdx.x) : Sum(0x3c004000);            \
    asm volatile("wgmma.fence.sync.aligned;\n wgmma.mma_async.sync.aligned." text ";\n"                          \
                 "wgmma.commit_group.sync.aligned;\n wgmma.wait_group.sync.aligned 0;"                           \
                 : constraint(d[0]), constraint(d[1]), constraint(d[2]), constraint(d[3]), constraint(d[4]),     \
                   constraint(d[5]), constraint(d[6]), constraint(d[7])                                          \
                 : "l"(a), "l"(a + room / 16), "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]) : "memory");   \
    for (int i = 0; i < 8; ++i) reinterpret_cast<Sum*>(out)[8 * threadIdx.x + i] = d[i] + Sum(0);                \
  }

PRODUCT(halves, __half, float, "+f", "m64n16k16.f32.f16.f16 " D8 ", %8, %9, 1, 1, 1, 0, 0")
PRODUCT(transposed, __nv_bfloat16, float, "+f", "m64n16k16.f32.bf16.bf16 " D8 ", %8, %9, 1, 1, -1, 1, 1")
PRODUCT(from_registers, __half, float, "+f", "m64n16k16.f32.f16.f16 " D8 ", {%10, %11, %12, %13}, %9, 0, 1, 1, 1")
PRODUCT(into_halves, __half, uint32_t, "+r", "m64n32k16.f16.f16.f16 " D8 ", %8, %9, 1, -1, -1, 0, 1")
PRODUCT(tf32, float, float, "+f", "m64n16k8.f32.tf32.tf32 " D8 ", %8, %9, 1, 1, 1")
PRODUCT(fp8, __nv_fp8_e4m3, float, "+f", "m64n16k32.f32.e4m3.e4m3 " D8 ", {%10, %11, %12, %13}, %9, 1, 1, 1")
PRODUCT(wide_fp8, __nv_fp8_e5m2, float, "+f", "m64n16k32.f32.e5m2.e5m2 " D8 ", %8, %9, 1, 1, 1")
PRODUCT(bytes, int8_t, uint32_t, "+r", "m64n16k32.s32.s8.u8 " D8 ", %8, %9, 1")
PRODUCT(bits, int8_t, uint32_t, "+r", "m64n16k256.s32.b1.b1.and.popc " D8 ", %8, %9, 1")

__global__ void others(uint32_t* out) {
  __shared__ alignas(16) uint32_t tile[2][128];
  const uint32_t v = threadIdx.x * 0x20002 + 0x10000;
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               ::"r"(shared_address(&tile[0][4 * threadIdx.x])), "r"(v), "r"(v + 100), "r"(v + 200), "r"(v + 300) : "memory");
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
               ::"r"(shared_address(&tile[1][4 * threadIdx.x])), "r"(v), "r"(v + 100) : "memory");
  __syncwarp();
  for (int i = threadIdx.x; i < 192; i += 32) out[i] = tile[i / 128][i % 128];
  uint32_t leader = 0, is_leader = 0;
  if (threadIdx.x >= 4) asm volatile("{ .reg .pred p; elect.sync %0|p, 0xfffffff0; selp.u32 %1, 1, 0, p; }" : "=r"(leader), "=r"(is_leader));
  out[192 + threadIdx.x] = 2 * leader + is_leader;
  atomicAdd(reinterpret_cast<float4*>(out + 256), make_float4(1, 2, threadIdx.x, 4));
}

int main() {
  uint32_t* out;
  cudaMalloc(&out, 4096);
  const Layout layouts[] = {{0, 128, 256, 0, 0},  {48, 2048, 144, 0, 0}, {0, 2048, 256, 3, 0},  {32, 4096, 512, 2, 0},
                            {64, 16, 1024, 1, 0}, {384, 16, 1024, 1, 3}, {384, 16, 1024, 1, 0}};
  const struct { const char* name; void (*kernel)(Layout, uint32_t*); } products[] = {
      {"halves", halves}, {"transposed", transposed}, {"from registers", from_registers}, {"into halves", into_halves},
      {"tf32", tf32}, {"fp8", fp8}, {"wide fp8", wide_fp8}, {"bytes", bytes}, {"bits", bits}};
  for (int i = 0; i < 9; ++i) {
    for (int layout = i < 2 ? 0 : 4; layout < (i < 2 ? 7 : 5); ++layout) {
      products[i].kernel<<<1, 128>>>(layouts[layout], out);
      printf("layout %d, ", layout);
      print_digest(products[i].name, out, 4096);
    }
  }
  cudaMemset(out, 0, 4096);
  others<<<1, 32>>>(out);
  print_digest("stmatrix, elect and vector atomics", out, 4096);
  cudaFree(out);
}
