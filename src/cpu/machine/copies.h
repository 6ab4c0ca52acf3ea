// The asynchronous copies of a block that nobody has waited for yet.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>

#include "cpu/base/op.h"
#include "cpu/machine/local_memory.h"
#include "memory/allocation.h"

namespace warpgrind::cpu {

class Warp;

// One lane's `cp.async`.
struct PendingCopy {
  const Op* op = nullptr;
  uint32_t age = 0;  // How many groups its thread has committed since.
  uint32_t lane = 0;
  Address address = 0;
  std::array<Datum, 4> words;
};

// Completes the lanes' pending copies that have been committed at least `min_age` times; 0 completes them all.
void complete_copies(Warp& warp, LaneMask lanes, uint32_t min_age);

// Those that have been handed to an mbarrier. For the race check they are written by then, but their data lands only
// when a wait on the barrier succeeds, together with that of all earlier ones.
class HandedCopies {
 public:
  void clear();
  // Takes over the lanes' pending copies.
  void hand_to(Address barrier, Warp& warp, uint32_t lane);
  void on_phase_complete(Address barrier);
  void on_wait_passed(Address barrier, Warp& warp);
  void land_all(Warp& warp) { land_up_to(landed_ + copies_.size(), warp); }

 private:
  // Counts of all copies that the block has handed over.
  struct Marks {
    uint64_t handed = 0;
    uint64_t complete = 0;
  };

  void land_up_to(uint64_t count, Warp& warp);

  std::deque<PendingCopy> copies_;
  uint64_t landed_ = 0;
  std::unordered_map<Address, Marks> marks_;
};

}  // namespace warpgrind::cpu
