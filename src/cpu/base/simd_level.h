#pragma once

#include <cstddef>
#include <cstdint>

namespace warpgrind::cpu {

enum class SimdLevel : uint8_t { baseline, avx2, avx512 };
inline constexpr size_t simd_level_count = 3;

// The best level that this processor supports.
SimdLevel best_simd_level();

}  // namespace warpgrind::cpu
