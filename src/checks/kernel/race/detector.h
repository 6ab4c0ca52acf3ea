// Finds data races by happens-before, so a race is found whether or not this run's result suffered from it.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "checks/kernel/race/shadow.h"
#include "model/events.h"

namespace warpgrind::checks {

// For one launch. It outlives its block watchers.
class RaceDetector {
 public:
  using Report = std::function<void(const Races&)>;

  RaceDetector(uint32_t block_threads, const KernelFacts& facts, Report report);

  std::unique_ptr<BlockWatcher> watch_blocks();
  // Races are held back for a while, since later blocks may show that a barrier would be no cure.
  void flush();
  bool is_flooded() const { return harmful_races_.load(std::memory_order_relaxed) > race_budget; }

 private:
  class Watcher;
  static constexpr uint64_t race_budget = 1U << 24;

  void collect(Races& races);

  uint32_t block_threads_;
  const KernelFacts& facts_;
  Report report_;
  uint32_t generation_;
  std::vector<AccessClass> global_classes_;
  std::vector<AccessClass> shared_classes_;
  Releases releases_;  // Guarded by the device, which lets one strong access through at a time.

  std::atomic<uint64_t> harmful_races_ = 0;
  std::mutex mutex_;
  Races races_;
  std::chrono::steady_clock::time_point held_since_;
};

}  // namespace warpgrind::checks
