#include "cpu/base/simd_level.h"

namespace warpgrind::cpu {

SimdLevel best_simd_level() {
  // The runtime may be called from a constructor that runs before the compiler's own.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return SimdLevel::avx512;
  if (__builtin_cpu_supports("x86-64-v3")) return SimdLevel::avx2;
  return SimdLevel::baseline;
}

}  // namespace warpgrind::cpu
