// Blocks that are resident together, and reach one another's shared memory. Where a launch names no clusters, each
// block is one. PTX ISA, "Thread Hierarchy" and "barrier.cluster".
#pragma once

#include <memory>
#include <vector>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {

// Like its blocks, it serves one cluster of the launch after another.
class Cluster {
 public:
  Cluster(LaunchState& launch, Footprints& footprints, PendingSums& pending_sums);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  void start(uint64_t index);
  Block::Turn run();
  const std::vector<std::unique_ptr<Block>>& blocks() const { return blocks_; }
  uint32_t size() const { return blocks_.size(); }

  // These two are for the warp's active lanes. The second gives false where they must wait.
  void arrive(Warp& warp, bool is_relaxed);
  static bool pass(Warp& warp);
  // For lanes that have just exited, which counts as arriving.
  void leave(Warp& warp, LaneMask lanes);

 private:
  Block::Turn run_each_block();
  void complete_if_all_arrived();

  LaunchState& launch_;
  std::vector<std::unique_ptr<Block>> blocks_;
  uint32_t running_ = 0;  // A bit for each rank.
};

}  // namespace warpgrind::cpu
