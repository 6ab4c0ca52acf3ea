#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace warpgrind::cpu {

// What a `bar` or `barrier` instruction asks for. It travels in `Op::immediate`.
struct BarrierForm {
  enum class Action : uint8_t { sync, arrive, count_true, all_true, any_true };

  Action action = Action::sync;
  bool aligned = false;  // All threads must reach the same instruction, as for `__syncthreads`.

  bool counts_turns = false;
  uint8_t padding = 0;
  uint32_t id = 0;  // Unique in the kernel, or 0.

  // The inputs are the barrier's number, the thread count or 0 for the whole block, a number for the turn of the loops
  // around it, and any predicate.
  static constexpr size_t turn_input = 2;
  static constexpr size_t vote_input = 3;

  uint64_t packed() const { return std::bit_cast<uint64_t>(*this); }
  static BarrierForm of(uint64_t immediate) { return std::bit_cast<BarrierForm>(immediate); }
};

}  // namespace warpgrind::cpu
