// In which ways a kernel can touch each allocation. Where no two of these conflict, its accesses need no race records,
// which spares most reads of most kernels, and the atomics of histograms and counters.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "memory/address_space.h"
#include "model/warp_access.h"

namespace warpgrind::cpu {

// A set of sorts of access.
class Uses {
 public:
  Uses() = default;
  // `sums` holds for an integer atomic addition whose result is not used.
  Uses(const AccessSite& access, bool sums);

  Uses& operator|=(Uses other) {
    bits_ |= other.bits_;
    return *this;
  }
  auto operator<=>(const Uses&) const = default;

  bool writes() const { return (bits_ & ~read) != 0; }
  bool has_atomics() const { return (bits_ & widths) != 0; }
  // Only atomics, of one size and of a scope that covers all threads.
  bool is_all_atomic() const { return has_atomics() && std::has_single_bit(bits_ & ~other_than_sum); }
  bool is_all_sums() const { return has_atomics() && std::has_single_bit(bits_); }

 private:
  static constexpr uint32_t widths = 0xFF;  // Of the atomics.
  static constexpr uint32_t other_than_sum = 0x100;
  static constexpr uint32_t read = 0x200;
  static constexpr uint32_t write = 0x400;

  uint32_t bits_ = 0;
};

// Where some accesses of a kernel take their pointers from.
struct PointerSources {
  bool anywhere = false;
  std::vector<uint32_t> parameter_offsets;
  std::vector<Address> addresses;

  // Those that the parameters and addresses point into, or close to.
  std::vector<const Allocation*> allocations(std::span<const std::byte> arguments) const;
};

// For one launch.
class Reach {
 public:
  Reach(const std::map<Uses, PointerSources>& sources, std::span<const std::byte> arguments);

  // Reads are left out in a kernel with no atomics.
  Uses uses_of(const Allocation& allocation) const;

 private:
  Uses everywhere_;
  std::vector<std::pair<const Allocation*, Uses>> uses_;
};

}  // namespace warpgrind::cpu
