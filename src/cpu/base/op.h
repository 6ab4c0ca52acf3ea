// The unit of dispatch: one instruction for one warp.
//
// A register is 32 lanes side by side, aligned to 64 bytes. A lane takes 8 bytes for a 64-bit type and 4 for any other.
// Narrower values are written sign- or zero-extended by their type and read by truncation; a predicate is 0 or 1.
// A result may be the very register of an input, but never overlaps one in any other way.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "model/lanes.h"

namespace warpgrind::cpu {

// A register's offset in bytes: into the warp's frame, or if negative, into the block's pool of constants.
using Slot = int32_t;

struct Op;
struct OpDetails;

// What an instruction that only computes can see of its warp.
struct Registers {
  std::byte* frame = nullptr;
  std::byte* pool = nullptr;  // Points just past the pool.
  LaneMask active = 0;        // Never empty. Other lanes hold arbitrary values, which must be left as they are.

  template <class Lane>
  const Lane* input(Slot slot) const {
    return reinterpret_cast<const Lane*>((slot < 0 ? pool : frame) + slot);
  }
  template <class Lane>
  Lane* result(Slot slot) const {
    return reinterpret_cast<Lane*>(frame + slot);
  }
};

// Returns the op to run next, which is `op + 1` unless the instruction transfers control.
using Handler = const Op* (*)(const Op* op, Registers& registers);

struct Op {
  static constexpr size_t inline_slots = 6;

  Handler run = nullptr;
  std::array<Slot, inline_slots> slots{};  // Results, then inputs.
  uint64_t immediate = 0;
  const Slot* all_slots = nullptr;  // The same list in full, for instructions with more operands than fit above.
  const OpDetails* details = nullptr;
  bool spare_lanes = false;  // The result's register holds nothing for inactive lanes, so they may be overwritten.
  bool writes_memory = false;
};

}  // namespace warpgrind::cpu
