#include "cpu/machine/cluster.h"

namespace warpgrind::cpu {

Cluster::Cluster(LaunchState& launch, Footprints& footprints, PendingSums& pending_sums) : launch_(launch) {
  for (uint32_t rank = 0; rank < launch.launch.cluster.count(); ++rank)
    blocks_.push_back(std::make_unique<Block>(launch, footprints, pending_sums, *this, rank));
}

void Cluster::start(uint64_t index) {
  running_ = lowest_lanes(size());
  for (const auto& block : blocks_) block->start(size() == 1 ? index : launch_.launch.block_of(index, block->rank()));
}

Block::Turn Cluster::run_each_block() {
  Block::Turn all{.polled = true, .stalled = true};
  bool has_polled = false;
  for (const uint32_t rank : EachLane(running_)) {
    const Block::Turn turn = blocks_[rank]->run();
    if (turn.finished) running_ &= ~lane_bit(rank);
    all.changed |= turn.changed;
    all.polled &= turn.polled || turn.stalled;
    all.stalled &= turn.stalled;
    has_polled |= turn.polled;
  }
  all.polled &= has_polled;
  all.finished = running_ == 0;
  return all;
}

// Where warps hand work to one another, each round is a short step, and no sign that other clusters are needed.
Block::Turn Cluster::run() {
  constexpr uint32_t most_rounds = 256;
  Block::Turn turn = run_each_block();
  const bool has_changed = turn.changed;
  const uint32_t rounds = launch_.program.facts.has_agents ? most_rounds : 1;
  for (uint32_t round = 1; round < rounds && turn.changed && !turn.finished; ++round) turn = run_each_block();
  turn.changed = has_changed;
  return turn;
}

void Cluster::arrive(Warp& warp, bool is_relaxed) {
  if (BlockObserver* observer = warp.block().observer()) {
    is_relaxed ? observer->on_relaxed_arrive(cluster_barrier, warp.index(), warp.active)
               : observer->on_arrive(cluster_barrier, warp.index(), warp.active);
  }
  warp.waits().in_cluster_phase |= warp.active;
  warp.waits().before_cluster_wait |= warp.active;
  warp.block().note_change();
  complete_if_all_arrived();
}

bool Cluster::pass(Warp& warp) {
  Waits& waits = warp.waits();
  if ((warp.active & (waits.in_cluster_phase | ~waits.before_cluster_wait)) != 0) return false;
  waits.before_cluster_wait &= ~warp.active;
  if (BlockObserver* observer = warp.block().observer()) observer->on_pass(cluster_barrier, warp.index(), warp.active);
  warp.block().note_change();
  return true;
}

void Cluster::leave(Warp& warp, LaneMask lanes) {
  const LaneMask unarrived = lanes & ~warp.waits().in_cluster_phase;
  if (BlockObserver* observer = unarrived != 0 ? warp.block().observer() : nullptr)
    observer->on_arrive(cluster_barrier, warp.index(), unarrived);
  complete_if_all_arrived();
}

void Cluster::complete_if_all_arrived() {
  bool has_arrivals = false;
  for (const auto& block : blocks_) {
    for (Warp& warp : block->warps()) {
      if ((warp.live() & ~warp.waits().in_cluster_phase) != 0) return;
      has_arrivals |= warp.waits().in_cluster_phase != 0;
    }
  }
  if (!has_arrivals) return;
  for (const auto& block : blocks_) {
    for (Warp& warp : block->warps()) warp.waits().in_cluster_phase = 0;
  }
  if (BlockObserver* observer = blocks_.front()->observer()) observer->on_phase_complete(cluster_barrier);
}

}  // namespace warpgrind::cpu
