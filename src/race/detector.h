// Finds data races within one launch.
//
// Model. Two accesses race when they touch the same byte from different threads, at least one writes, they are not both
// atomic at a scope that covers both threads, and neither happens before the other. Happens-before comes from program
// order, barriers, and release and acquire patterns (`block_order.h`). The order in which this run executed the
// accesses does not matter, so a race is found whether or not the result suffered from it.
//
// Source. The definition is that of the PTX ISA, "Memory Consistency Model". The method is a vector-clock detector with
// the shortcut of FastTrack (Flanagan and Freund, PLDI 2009): an access is remembered by one timestamp, and full clocks
// are kept only where they are needed. Here a barrier of a whole block or warp is one timestamp too, and one record
// stands for all the evenly spaced lanes of a warp's access.
//
// Parts. `classes.h` says which accesses can conflict. `shadow.h` keeps the earlier accesses to each byte, and
// `comparison.h` judges a new one against them. Shared memory goes through `shared_log.h` first, which clears most of
// it cheaply, unless agents or other blocks reach it (`cluster_memory.h`). A grid and all that it launches have one
// detector. `tests/machine` compares all this with plain vector clocks on generated kernels.
//
// What it can miss:
// - Races on paths that this run did not take, or that another order of atomics or locks would have exposed.
// - Further races on an object that already has one, since a record is dropped once a later one covers it.
// - Races with accesses that were set aside beyond the launch's budget. The gap `too-many-unordered` counts those.
// - The leniencies that `block_order.h` lists, and the exemptions in `checks/exemptions.cpp`.
// - Races between launches, which `checks/api/stream_race.h` finds.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "model/events.h"
#include "model/gap_counts.h"
#include "race/arena.h"
#include "race/block_order.h"
#include "race/classes.h"
#include "race/races.h"
#include "race/record.h"

namespace warpgrind::race {

struct Line;

// For one launch. It outlives its block observers.
class RaceDetector {
 public:
  using Visit = std::function<void(const Races&)>;

  // `on_news` gets all races so far, whenever there is one of a new sort. Later blocks may yet show another cure.
  RaceDetector(const Launch& launch, const KernelFacts& facts, ExemptionRule exemption_for, Visit on_news);
  RaceDetector(const RaceDetector&) = delete;
  RaceDetector& operator=(const RaceDetector&) = delete;
  ~RaceDetector();

  std::unique_ptr<BlockObserver> observe_blocks();
  // Hands over the races and gaps so far, and forgets them.
  void flush(const Visit& visit, GapCounts& gaps);

 private:
  class Observer;
  struct Cluster;

  // An allocation keeps its shadow for the next launch. One that runs beside another needs a shadow of its own.
  struct Shadow {
    std::shared_ptr<ShadowMemory> lent;
    Pages own;
  };

  Line* shadow_of(const GlobalAccess& access);
  std::shared_ptr<Cluster> cluster_at(const Seat& seat);
  void collect(Races& races, GapCounts& gaps);

  const Launch& launch_;
  const KernelFacts& facts_;
  ExemptionRule exemption_for_;
  Visit on_news_;
  uint32_t generation_;
  std::vector<AccessClass> global_classes_;
  std::vector<AccessClass> shared_classes_;
  bool has_locks_;
  LaunchOrder order_;
  std::unordered_map<const void*, std::weak_ptr<Cluster>> clusters_;
  std::unordered_map<Address, Shadow> shadows_;
  std::atomic<int64_t> spill_budget_ = 1 << 22;

  std::mutex mutex_;
  std::vector<Arena> arenas_;
  Races races_;
  GapCounts gaps_;
};

}  // namespace warpgrind::race
