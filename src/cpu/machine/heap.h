// What `malloc` and `free` in device code take from and give back to.
//
// A GPU runs a whole wave of blocks at once, and here they run one after another. So what a warp frees is not there for
// the rest of its wave: it stays charged as a credit, which that warp can use again, and after a barrier its block.
// Only half of all credit counts, since not every warp of a wave needs its memory at the same moment.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

#include "memory/address_space.h"
#include "model/launch.h"

namespace warpgrind::cpu {

class Warp;

// One launch's view of the heap, which outlives it. Safe to use from any worker.
class Heap {
 public:
  // Where threads wait for one another, they may be taking turns with the memory.
  Heap(const Launch& launch, bool threads_may_take_turns) : launch_(launch), gives_credit_(!threads_may_take_turns) {}

  // Gives 0 where there is no room.
  Address allocate(Warp& warp, uint64_t size, const Site* site);
  // False where `block` is not a live one of the heap.
  bool free(Warp& warp, Allocation& block, const Site* site);

  bool has_run_out() const { return has_run_out_; }
  bool has_credit() const { return credit_.load(std::memory_order_relaxed) != 0; }
  void on_block_finished(uint64_t credit);

 private:
  bool has_room(uint64_t cost);

  const Launch& launch_;
  bool gives_credit_;
  bool has_counted_ = false;
  std::atomic<bool> has_run_out_ = false;
  std::atomic<uint64_t> credit_ = 0;
  std::deque<uint64_t> credit_of_wave_;  // By finished block.
};

}  // namespace warpgrind::cpu
