// One worker's share of the sums that a launch adds up with atomics, and never reads.
//
// Workers that update the same few counters would spend their time passing cache lines back and forth.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "memory/allocation.h"

namespace warpgrind::cpu {

class PendingSums {
 public:
  // Zeroed bytes that stand in for the allocation's, in which to make `count` more additions of `width` bytes. Null
  // while there have been too few to pay for them.
  std::byte* stand_in_for(Allocation& allocation, uint32_t width, uint32_t count);
  // Adds them all to their allocations.
  void hand_in();

 private:
  struct PendingSum {
    Allocation* allocation = nullptr;
    uint32_t width = 0;
    uint64_t additions = 0;
    Pages sums;
  };

  std::vector<PendingSum> pending_sums_;
};

}  // namespace warpgrind::cpu
