// What the programs for compute capability 9.0 have in common.
#pragma once
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cuda/ptx>
#include <vector>

namespace ptx = cuda::ptx;

__device__ inline void expect_bytes(uint64_t* barrier, uint32_t bytes) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier, bytes);
}

__device__ inline void wait_for(uint64_t* barrier, uint32_t parity) {
  while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {}
}

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// `swizzle` is 0 for none, and 1, 2 or 3 for 128, 64 or 32 bytes.
__device__ inline uint64_t descriptor(const void* tile, uint64_t leading, uint64_t stride, uint64_t swizzle = 0) {
  return (shared_address(tile) & 0x3FFFF) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | swizzle << 62;
}

inline void print_digest(const char* name, const void* device, size_t size) {
  std::vector<unsigned char> bytes(size);
  const cudaError_t status = cudaMemcpy(bytes.data(), device, size, cudaMemcpyDeviceToHost);
  uint32_t digest = 2166136261;
  for (unsigned char byte : bytes) digest = (digest ^ byte) * 16777619;
  printf("%s: %08x%s\n", name, digest, status == cudaSuccess ? "" : " failed");
#ifdef DUMP
  if (FILE* file = fopen("dump.bin", "ab")) fwrite(bytes.data(), 1, size, file), fclose(file);
#endif
}
