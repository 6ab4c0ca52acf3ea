// The `*.sync` instructions of a warp. Lanes wait until every lane that their mask names has exited or has reached the
// same kind of instruction with the same mask, which need not be the same instruction.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cpu/machine/warp.h"

namespace warpgrind::cpu {

// The registers of the lanes that take part. Only those lanes of `results` may be written.
struct Exchange {
  LaneMask lanes = 0;
  std::array<const uint32_t*, 3> inputs{};
  std::array<uint32_t*, 2> results{};
  std::array<uint8_t, warp_size> source;  // Set by a shuffle: the lane that each lane reads.
  LaneMask absent = 0;                    // Set by a shuffle: the lanes whose source does not take part.
};

enum class Shuffle : uint8_t { up, down, butterfly, index };

// `Op::immediate` points to one of these; the op's last input is the mask.
struct Collective {
  // Where an undefined input goes.
  enum class Flow : uint8_t { from_source, to_own_bit, to_all };

  void (*compute)(Exchange&) = nullptr;
  Flow flow = Flow::to_all;
  bool orders_memory = false;
  std::optional<Shuffle> shuffle;

  static const Collective& at(uint64_t immediate) {
    return *reinterpret_cast<const Collective*>(immediate);  // NOLINT(performance-no-int-to-ptr)
  }
};

const Op* run_collective(const Op* op, Registers& registers);
// For a warp with no ready group. True where some lanes can go on.
bool complete_waiting_collectives(Warp& warp);
// For a block in which nothing can run: reports lanes that wait for others in vain, and lets them go on.
bool force_waiting_collective(Warp& warp);

}  // namespace warpgrind::cpu
