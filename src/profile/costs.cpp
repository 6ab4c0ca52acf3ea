#include "profile/costs.h"

#include <algorithm>
#include <array>

#include "finding/profile.h"

namespace warpgrind::profile {
namespace {

// The different values of `address / unit`.
class Distinct {
 public:
  Distinct(const Address* addresses, LaneMask lanes, uint32_t unit) {
    const int shift = std::countr_zero(unit);
    std::array<uint8_t, 256> numbers{};  // A hash table of places in `values_`, from 1.
    uint32_t size = 0;
    for (const uint32_t lane : EachLane(lanes)) {
      const Address value = addresses[lane] >> shift;
      auto slot = static_cast<uint8_t>((value * 0x9E37'79B9'7F4A'7C15) >> 56);
      while (numbers[slot] != 0 && values_[numbers[slot] - 1] != value) ++slot;
      if (numbers[slot] != 0) continue;
      values_[size++] = value;
      numbers[slot] = size;
    }
    size_ = size;
  }

  const Address* begin() const { return values_.data(); }
  const Address* end() const { return values_.data() + size_; }
  uint32_t size() const { return size_; }

 private:
  std::array<Address, warp_size> values_;
  uint32_t size_ = 0;
};

bool agrees_with_partner(const Request& request, uint32_t distance) {
  for (const uint32_t lane : EachLane(request.lanes)) {
    const uint32_t partner = lane ^ distance;
    if ((request.lanes & lane_bit(partner)) != 0 && request.addresses[partner] != request.addresses[lane]) return false;
  }
  return true;
}

}  // namespace

uint32_t distinct_addresses(const Request& request) { return Distinct(request.addresses, request.lanes, 1).size(); }

Cost sectors_of(const Request& request) {
  return {Distinct(request.addresses, request.lanes, sector_bytes).size(),
          ((distinct_addresses(request) * request.width) + sector_bytes - 1) / sector_bytes};
}

// The lanes go in groups that want at most one row of banks. A group takes a wavefront for each different word that it
// wants from its busiest bank. Measured: groups are twice as large where all lanes agree with their neighbours at a
// distance of one, or all at a distance of two.
Cost wavefronts_of(const Request& request, bool may_pair_lanes) {
  const uint32_t unit = std::max(request.width, bank_bytes);
  const bool pairs =
      may_pair_lanes && unit > bank_bytes && (agrees_with_partner(request, 1) || agrees_with_partner(request, 2));
  const uint32_t group_size = bank_row_bytes / unit * (pairs ? 2 : 1);
  Cost cost;
  for (uint32_t first = 0; first < warp_size; first += group_size) {
    const LaneMask group = request.lanes & (all_lanes >> (warp_size - group_size) << first);
    std::array<uint8_t, bank_count> depths{};
    uint8_t deepest = 0;
    for (const Address value : Distinct(request.addresses, group, unit))
      deepest = std::max(deepest, ++depths[value & ((bank_row_bytes / unit) - 1)]);
    cost.units += deepest;
    cost.fewest += group != 0 ? 1 : 0;
  }
  return cost;
}

}  // namespace warpgrind::profile
