// What a device tells the checks while a kernel runs: its faults go to a watcher, and its accesses to observers.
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
#include "model/observer.h"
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
  // It has bulk copies, warpgroup products or a cluster's instructions, which no barrier of the block waits for.
  bool has_agents = false;

  bool has_locks() const {
    return std::ranges::any_of(accesses, &AccessSite::locks) && std::ranges::any_of(accesses, &AccessSite::unlocks);
  }
};

// Safe to call from any thread. It is destroyed when the launch ends, after its block observers.
class LaunchWatcher {
 public:
  virtual ~LaunchWatcher() = default;
  // Gives false where the user may have hidden it.
  virtual bool on_fault(const Fault& fault) = 0;
  virtual void on_gap(GapReason /*reason*/, const Site* /*site*/) {}
  // Whether a branch on an undefined value of this origin is exempt.
  virtual bool excuses_branch(OriginId /*origin*/) { return false; }

  // Reports a launch from device code that a GPU would refuse. Its place is among `threads`.
  virtual bool admits(const Launch& /*child*/, const Threads& /*threads*/) { return true; }

  Observers observers;
};

class KernelWatcher {
 public:
  virtual ~KernelWatcher() = default;
  // Both arguments outlive the result.
  virtual std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) = 0;
};

}  // namespace warpgrind
