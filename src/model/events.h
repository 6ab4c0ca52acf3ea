// What a device tells the checks while a kernel runs. An event covers a whole warp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "finding/gap.h"
#include "model/faults.h"
#include "model/lanes.h"
#include "model/launch.h"
#include "model/warp_access.h"

namespace warpgrind {

// What can be told of a kernel before it runs.
struct KernelFacts {
  std::span<const AccessSite* const> accesses;  // By `AccessSite::id`.
  // It has fences or acquire and release accesses, so its atomics may order other accesses.
  bool orders_memory = false;
  // It has barriers that only some threads of a warp or block may take part in.
  bool has_partial_barriers = false;
  // Roughly how many words of registers and locals a thread holds at once.
  uint32_t live_words = 0;

  bool has_locks() const {
    return std::ranges::any_of(accesses, &AccessSite::locks) && std::ranges::any_of(accesses, &AccessSite::unlocks);
  }
};

// Follows one resident block at a time, on one thread at a time.
class BlockWatcher {
 public:
  virtual ~BlockWatcher() = default;

  // `shared` lists the block's shared objects; it is the same for every block of a launch.
  virtual void begin_block(uint64_t block, std::span<const MemoryObject* const> shared) = 0;
  virtual void end_block() = 0;
  // The block gives way to others, and may never end.
  virtual void on_pause() {}

  // Both come before the data moves. Memory that the launch can only read, or only update atomically, is left out.
  // Where the kernel orders memory, the device lets no other strong access come between a strong access's event and its
  // effect.
  virtual void on_global_access(const WarpAccess& access, Allocation& allocation) = 0;
  virtual void on_shared_access(const WarpAccess& access, uint32_t object) = 0;

  // Every thread that has not exited has met at a barrier.
  virtual void on_block_barrier() = 0;
  virtual void on_warp_barrier(uint32_t warp, LaneMask lanes) = 0;
  virtual void on_fence(uint32_t warp, LaneMask lanes, Scope scope) = 0;
  // A barrier of some threads, named by any number. Passing it orders a thread after the arrivals of completed phases.
  virtual void on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) = 0;
  virtual void on_phase_complete(uint64_t barrier) = 0;
  virtual void on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) = 0;
};

// Safe to call from any thread. It is destroyed when the launch ends, after its block watchers.
class LaunchWatcher {
 public:
  virtual ~LaunchWatcher() = default;
  // Gives false where the user may have hidden it.
  virtual bool on_fault(const Fault& fault) = 0;
  virtual void on_gap(GapReason /*reason*/, const Site* /*site*/) {}
  // Whether a branch on an undefined value of this origin is exempt.
  virtual bool excuses_branch(OriginId /*origin*/) { return false; }
  // Null where no check follows accesses.
  virtual std::unique_ptr<BlockWatcher> watch_blocks() = 0;
};

class KernelWatcher {
 public:
  virtual ~KernelWatcher() = default;
  // Both arguments outlive the result.
  virtual std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) = 0;
};

}  // namespace warpgrind
