#include "cpu/isa/lane_loops.h"

namespace warpgrind::cpu::isa {
namespace {

template <class Lane>
[[gnu::always_inline]] inline const Op* run_and_blend(const Op* op, Registers& registers, Handler whole_warp) {
  alignas(64) static constexpr auto lane_bits = [] {
    std::array<Lane, warp_size> bits{};
    for (uint32_t lane = 0; lane < warp_size; ++lane) bits[lane] = lane_bit(lane);
    return bits;
  }();
  Lane* result = registers.result<Lane>(op->slots[0]);
  alignas(64) std::array<Lane, warp_size> before;
  std::memcpy(before.data(), result, sizeof before);
  const LaneMask active = std::exchange(registers.active, all_lanes);
  whole_warp(op, registers);
  registers.active = active;
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    const Lane kept = (lane_bits[lane] & active) == 0 ? ~Lane{0} : 0;
    result[lane] = (before[lane] & kept) | (result[lane] & ~kept);
  }
  return op + 1;
}

template <class Lane>
[[WARPGRIND_AVX2]] const Op* run_masked_avx2(const Op* op, Registers& registers, Handler whole_warp) {
  return run_and_blend<Lane>(op, registers, whole_warp);
}

template <class Lane>
[[WARPGRIND_AVX512]] const Op* run_masked_avx512(const Op* op, Registers& registers, Handler whole_warp) {
  return run_and_blend<Lane>(op, registers, whole_warp);
}

}  // namespace

template <SimdLevel Level, size_t LaneSize>
const Op* run_masked(const Op* op, Registers& registers, Handler whole_warp) {
  using Lane = std::conditional_t<LaneSize == 8, uint64_t, uint32_t>;
  if constexpr (Level == SimdLevel::avx512) return run_masked_avx512<Lane>(op, registers, whole_warp);
  if constexpr (Level == SimdLevel::avx2) return run_masked_avx2<Lane>(op, registers, whole_warp);
  return run_and_blend<Lane>(op, registers, whole_warp);
}

template const Op* run_masked<SimdLevel::baseline, 4>(const Op*, Registers&, Handler);
template const Op* run_masked<SimdLevel::baseline, 8>(const Op*, Registers&, Handler);
template const Op* run_masked<SimdLevel::avx2, 4>(const Op*, Registers&, Handler);
template const Op* run_masked<SimdLevel::avx2, 8>(const Op*, Registers&, Handler);
template const Op* run_masked<SimdLevel::avx512, 4>(const Op*, Registers&, Handler);
template const Op* run_masked<SimdLevel::avx512, 8>(const Op*, Registers&, Handler);

}  // namespace warpgrind::cpu::isa
