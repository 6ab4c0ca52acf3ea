#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/machine/register_shadow.h"
#include "support/pages.h"

namespace warpgrind::cpu {

struct Datum {
  uint64_t value = 0;
  UnsetBits unset;
};

inline Datum sign_extend(Datum datum, uint32_t bytes) {
  return {sign_extend(datum.value, bytes), {sign_extend(datum.unset.bits, bytes), datum.unset.origin}};
}

// The locals of one activation for a whole warp. Each 4-byte word is 32 lanes side by side, like a register, because
// the lanes mostly touch the same local at once.
class LocalMemory {
 public:
  explicit LocalMemory(uint32_t words);

  uint32_t* word(uint32_t index) const { return values_.data<uint32_t>() + size_t{index} * warp_size; }
  void mark_unwritten(uint32_t first_word, uint32_t words, LaneMask lanes);

  // `at` counts bytes from the first word, and is aligned to `size`.
  LaneMask undefined_lanes(uint32_t at, uint32_t size) const {
    LaneMask lanes = 0;
    for (uint32_t byte = at; byte < at + size; ++byte) lanes |= undefined_[byte];
    return lanes;
  }
  void define(uint32_t at, uint32_t size, LaneMask lanes) {
    for (uint32_t byte = at; byte < at + size; ++byte) undefined_[byte] &= ~lanes;
  }
  std::byte* byte_at(uint32_t at, uint32_t lane) const {
    return reinterpret_cast<std::byte*>(word(at / 4) + lane) + at % 4;
  }

  // The origin of bytes that were never written is `never_written`.
  Datum read(uint32_t at, uint32_t size, uint32_t lane) const;
  // True where the bytes changed.
  bool write(uint32_t at, uint32_t size, uint32_t lane, Datum datum);

 private:
  struct UnsetWord {
    OriginId origin = poison;
    std::array<uint8_t, 4> defined_bits{};  // Of the word's undefined bytes.
  };

  Pages values_;
  std::vector<LaneMask> undefined_;   // By byte.
  std::vector<LaneMask> has_origin_;  // By word: an undefined value was stored, and `origins_` tells of it.
  std::vector<std::array<UnsetWord, warp_size>> origins_;
};

}  // namespace warpgrind::cpu
