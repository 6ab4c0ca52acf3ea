#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "model/lanes.h"

namespace warpgrind::race {

// A block's own time. It advances at each of its synchronisations, and every access carries the current one.
using Stamp = uint32_t;
using LaneStamps = std::array<Stamp, warp_size>;

// A vector clock: for each thread, the stamp below which its accesses are known. It is an immutable Patricia tree
// (Okasaki and Gill, "Fast Mergeable Integer Maps"), so copies are free and a join visits only what differs. That
// keeps a chain of atomics through thousands of blocks from costing their square.
class Clock {
 public:
  Clock() = default;
  static Clock of_warp(uint32_t block, uint32_t warp, const LaneStamps& stamps);
  static Clock of_block(uint32_t block, Stamp stamp);

  bool empty() const { return !root_; }
  // True where anything may have been learned.
  bool join(const Clock& other);
  bool knows(uint32_t block, uint32_t warp, uint32_t lane, Stamp stamp) const;

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
};

}  // namespace warpgrind::race
