#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "model/events.h"

namespace warpgrind::test {

// The plain twin of the race detector: a full vector clock for each thread, and every access of every byte kept.
// It needs the blocks to run one after another.
class ReferenceRaces final : public BlockObserver {
 public:
  // An object's name, and the lines of two accesses, lower first.
  using Race = std::tuple<std::string, uint32_t, uint32_t>;

  ReferenceRaces(uint32_t blocks, uint32_t threads, std::set<Race>& races);

  void begin_block(uint64_t block, std::span<const MemoryObject* const> shared) override;
  void end_block() override {}
  void on_global_access(const GlobalAccess& access) override { on_access(access.lanes(), access.object(), true); }
  void on_shared_access(const WarpAccess& access, uint32_t object) override {
    on_access(access, *shared_[object], false);
  }
  void on_block_barrier() override;
  void on_warp_barrier(uint32_t warp, LaneMask lanes) override { meet(threads_of(warp, lanes)); }
  void on_fence(uint32_t warp, LaneMask lanes, Scope scope) override;
  void on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) override;
  void on_phase_complete(uint64_t barrier) override { completed_[barrier] = std::exchange(arriving_[barrier], {}); }
  void on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) override;

 private:
  using ThreadClock = std::vector<uint32_t>;
  struct Thread {
    ThreadClock now;
    std::array<ThreadClock, 2> observed;
    std::array<ThreadClock, 2> released;
  };
  struct Access {
    const AccessSite* site;
    uint32_t thread;
    uint32_t time;
  };

  std::vector<uint32_t> threads_of(uint32_t warp, LaneMask lanes) const;
  void meet(const std::vector<uint32_t>& threads);
  void on_access(const WarpAccess& access, const MemoryObject& object, bool global);
  bool conflict(const Access& a, const Access& b) const;
  void synchronize(const AccessSite& site, Address address, uint32_t thread, bool global);

  uint32_t block_threads_;
  std::set<Race>& races_;
  uint32_t first_thread_ = 0;
  std::span<const MemoryObject* const> shared_;
  std::vector<Thread> threads_;
  std::array<std::map<Address, std::vector<Access>>, 2> history_;  // Shared, then global.
  std::array<std::map<Address, ThreadClock>, 2> releases_;         // To the block, then to the device.
  std::map<uint64_t, ThreadClock> arriving_;
  std::map<uint64_t, ThreadClock> completed_;
};

}  // namespace warpgrind::test
