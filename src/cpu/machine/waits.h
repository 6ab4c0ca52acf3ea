// What a warp has started and may wait for, beside the barriers of its block.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>

#include "memory/allocation.h"
#include "model/lanes.h"

namespace warpgrind::cpu {

struct Waits {
  // Lanes that have arrived at the cluster's barrier: in its current phase, and with no wait since.
  LaneMask in_cluster_phase = 0;
  LaneMask before_cluster_wait = 0;

  std::array<uint32_t, warp_size> bulk_groups{};  // How many each lane has committed.

  // A product's ticket is the number of its group, from 1.
  uint32_t committed_products = 0;
  uint32_t complete_products = 0;
  std::unordered_map<uint32_t, const Site*> sites_of_products;  // By ticket, while they are running.
  std::unordered_map<Address, uint32_t> tickets_in_locals;

  std::array<uint8_t, warp_size> last_errors{};  // Of the runtime in device code.
};

}  // namespace warpgrind::cpu
