// Finds data races by happens-before, so a race is found whether or not this run's result suffered from it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "checks/exemptions.h"
#include "model/events.h"
#include "race/block_order.h"
#include "race/races.h"
#include "race/record.h"

namespace warpgrind::checks {

struct Line;

// For one launch. It outlives its block watchers.
class RaceDetector {
 public:
  using Visit = std::function<void(const Races&)>;

  // `on_news` gets all races so far, whenever there is one of a new sort. Later blocks may yet show another cure.
  RaceDetector(const Launch& launch, const KernelFacts& facts, bool allows_exemptions, Visit on_news);
  RaceDetector(const RaceDetector&) = delete;
  RaceDetector& operator=(const RaceDetector&) = delete;
  ~RaceDetector();

  std::unique_ptr<BlockWatcher> watch_blocks();
  // Hands over the races and gaps so far, and forgets them.
  void flush(const Visit& visit, GapCounts& gaps);

 private:
  class Watcher;

  // An allocation keeps its shadow for the next launch. One that runs beside another needs a shadow of its own.
  struct Shadow {
    std::shared_ptr<Allocation> lender;
    Pages own;
  };

  Line* shadow_of(Allocation& allocation);
  void collect(Races& races, GapCounts& gaps);

  uint32_t block_threads_;
  const KernelFacts& facts_;
  bool allows_exemptions_;
  Visit on_news_;
  uint32_t generation_;
  std::vector<AccessClass> global_classes_;
  std::vector<AccessClass> shared_classes_;
  bool has_locks_;
  Releases releases_;  // Guarded by the device, which lets one strong access through at a time.
  std::unordered_map<Address, Shadow> shadows_;
  std::atomic<int64_t> spill_budget_ = 1 << 22;

  std::mutex mutex_;
  Races races_;
  GapCounts gaps_;
};

}  // namespace warpgrind::checks
