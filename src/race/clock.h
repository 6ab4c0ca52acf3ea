#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "model/lanes.h"

namespace warpgrind::race {

// A block's own time. It advances at each of its synchronisations, and every access carries the current one.
using Timestamp = uint32_t;
using LaneTimestamps = std::array<Timestamp, warp_size>;

// A vector clock: for each thread, the stamp below which its accesses are known. It is an immutable Patricia tree
// (Okasaki and Gill, "Fast Mergeable Integer Maps"), so copies are free and a join visits only what differs. That
// keeps a chain of atomics through thousands of blocks from costing their square.
class ThreadClock {
 public:
  ThreadClock() = default;
  static ThreadClock of_warp(uint32_t block, uint32_t warp, const LaneTimestamps& stamps);
  static ThreadClock of_block(uint32_t block, Timestamp stamp);

  bool empty() const { return !root_ && !fenced_; }
  // Equal clocks may still differ by this.
  bool operator==(const ThreadClock&) const = default;
  // True where anything may have been learned.
  bool join(const ThreadClock& other);
  bool knows(uint32_t block, uint32_t warp, uint32_t lane, Timestamp stamp) const;

  // A proxy fence hands what is before it to the agents that start after it. That part travels with the clock.
  ThreadClock as_fenced_for_agents() const;
  bool is_fenced_for_agents(uint32_t block, uint32_t warp, uint32_t lane, Timestamp stamp) const;

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
  std::shared_ptr<const Node> fenced_;
};

}  // namespace warpgrind::race
