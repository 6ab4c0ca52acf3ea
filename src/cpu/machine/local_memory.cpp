#include "cpu/machine/local_memory.h"

#include <utility>

#include "memory/allocation.h"

namespace warpgrind::cpu {

LocalMemory::LocalMemory(uint32_t words)
    : values_(size_t{words} * register_bytes, Pages::Use::sparse), undefined_(size_t{words} * 4), has_origin_(words) {}

void LocalMemory::mark_unwritten(uint32_t first_word, uint32_t words, LaneMask lanes) {
  for (size_t byte = size_t{first_word} * 4; byte < size_t{first_word + words} * 4; ++byte) undefined_[byte] |= lanes;
  for (size_t index = first_word; index < first_word + words; ++index) has_origin_[index] &= ~lanes;
}

Datum LocalMemory::read(uint32_t at, uint32_t size, uint32_t lane) const {
  Datum datum;
  for (uint32_t i = 0; i < size; ++i) {
    auto byte = static_cast<uint64_t>(*byte_at(at + i, lane));
    if (has_lane(undefined_[at + i], lane)) {
      const uint32_t index = (at + i) / 4;
      const UnsetWord unset = has_lane(has_origin_[index], lane) ? origins_[index][lane] : UnsetWord{never_written};
      datum.unset |= {(uint64_t{0xFF} ^ unset.defined_bits[(at + i) % 4]) << (8 * i), unset.origin};
      if (unset.origin == never_written) byte = fresh_byte;
    }
    datum.value |= byte << (8 * i);
  }
  return datum;
}

bool LocalMemory::write(uint32_t at, uint32_t size, uint32_t lane, Datum datum) {
  bool changed = false;
  for (uint32_t i = 0; i < size; ++i) {
    const auto byte = static_cast<std::byte>(datum.value >> (8 * i));
    changed |= std::exchange(*byte_at(at + i, lane), byte) != byte;
    undefined_[at + i] &= ~lane_bit(lane);
    const auto bits = static_cast<uint8_t>(datum.unset.bits >> (8 * i));
    if (bits == 0) continue;
    const uint32_t index = (at + i) / 4;
    undefined_[at + i] |= lane_bit(lane);
    origins_.resize(has_origin_.size());
    UnsetWord& unset = origins_[index][lane];
    if (!has_lane(has_origin_[index], lane)) unset = {};
    has_origin_[index] |= lane_bit(lane);
    unset.origin = datum.unset.origin;
    unset.defined_bits[(at + i) % 4] = ~bits;
  }
  return changed;
}

}  // namespace warpgrind::cpu
