// Which bits of a register are undefined, and why. A warp without any such register never looks at this.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/program/program.h"
#include "memory/origin.h"

namespace warpgrind::cpu {

class Warp;

// The undefined part of one lane's value.
struct UnsetBits {
  uint64_t bits = 0;
  OriginId origin = poison;

  explicit operator bool() const { return bits != 0; }
  static UnsetBits whole(OriginId origin) { return {~uint64_t{0}, origin}; }

  // Keeps the first origin, unless the other is poison.
  UnsetBits& operator|=(const UnsetBits& other) {
    if (other && (bits == 0 || other.origin == poison)) origin = other.origin;
    bits |= other.bits;
    return *this;
  }
};

constexpr uint64_t low_bytes(uint32_t count) { return ~uint64_t{0} >> (64 - 8 * count); }
constexpr uint64_t sign_extend(uint64_t value, uint32_t bytes) {
  return static_cast<uint64_t>(static_cast<int64_t>(value << (64 - 8 * bytes)) >> (64 - 8 * bytes));
}

// For the registers of one frame.
class RegisterShadow {
 public:
  LaneMask undefined_lanes(Slot slot) const {
    return slot < 0 || index(slot) >= lanes_.size() ? 0 : lanes_[index(slot)];
  }
  UnsetBits unset_bits(Slot slot, uint32_t lane) const {
    return has_lane(undefined_lanes(slot), lane) ? (*unset_bits_[index(slot)])[lane] : UnsetBits{};
  }

  // Each gives the change in the number of registers that have undefined lanes.
  int define(Slot slot, LaneMask lanes) {
    if ((undefined_lanes(slot) & lanes) == 0) return 0;
    return (lanes_[index(slot)] &= ~lanes) == 0 ? -1 : 0;
  }
  int undefine(Slot slot, LaneMask lanes, UnsetBits unset);
  int clear();

 private:
  static size_t index(Slot slot) { return static_cast<size_t>(slot) / register_bytes; }

  std::vector<LaneMask> lanes_;
  std::vector<std::unique_ptr<std::array<UnsetBits, warp_size>>> unset_bits_;
};

// Runs an op that only computes, in a warp that has undefined registers.
const Op* run_with_shadow(const Op* op, Warp& warp);
// The handler of an integer division whose divisor may be zero.
const Op* run_checked_division(const Op* op, Registers& registers);

}  // namespace warpgrind::cpu
