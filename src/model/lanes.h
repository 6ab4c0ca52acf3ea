#pragma once

#include <bit>
#include <cstdint>

namespace warpgrind {

inline constexpr uint32_t warp_size = 32;

// Bit n stands for lane n.
using LaneMask = uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

constexpr LaneMask lane_bit(uint32_t lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, uint32_t lane) { return ((lanes >> lane) & 1U) != 0; }
constexpr uint32_t first_lane(LaneMask lanes) { return std::countr_zero(lanes); }
constexpr uint32_t last_lane(LaneMask lanes) { return std::bit_width(lanes) - 1; }
// These two hold for no lanes too.
constexpr bool is_one_lane(LaneMask lanes) { return (lanes & (lanes - 1)) == 0; }
constexpr bool has_no_gap(LaneMask lanes) { return ((lanes + (lanes & -lanes)) & lanes) == 0; }
// Baseline x86-64 has no instruction for this, and `std::popcount` would be a call.
constexpr uint32_t lane_count(LaneMask lanes) {
  lanes -= (lanes >> 1) & 0x5555'5555;
  lanes = (lanes & 0x3333'3333) + ((lanes >> 2) & 0x3333'3333);
  return (((lanes + (lanes >> 4)) & 0x0F0F'0F0F) * 0x0101'0101) >> 24;
}
// The lowest `count` lanes, for a count from 0 to 32.
constexpr LaneMask lowest_lanes(uint32_t count) { return static_cast<LaneMask>((uint64_t{1} << count) - 1); }

// `for (uint32_t lane : EachLane(mask))`
class EachLane {
 public:
  constexpr explicit EachLane(LaneMask lanes) : left_(lanes) {}
  constexpr EachLane begin() const { return *this; }
  static constexpr EachLane end() { return EachLane(0); }
  constexpr uint32_t operator*() const { return first_lane(left_); }
  constexpr void operator++() { left_ &= left_ - 1; }
  constexpr bool operator==(const EachLane&) const = default;

 private:
  LaneMask left_;
};

}  // namespace warpgrind
