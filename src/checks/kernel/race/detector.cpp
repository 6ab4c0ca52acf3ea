#include "checks/kernel/race/detector.h"

#include <array>
#include <atomic>
#include <tuple>
#include <utility>

#include "checks/kernel/race/shared_log.h"

namespace warpgrind::checks {
namespace {

constexpr std::chrono::seconds longest_hold{2};

std::atomic<uint32_t> launches = 0;

Line* shadow_of(Allocation& allocation) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (allocation.race_shadow.size() == 0) allocation.race_shadow = Pages(Region::shadow_bytes(allocation.size));
  return allocation.race_shadow.data<Line>();
}

}  // namespace

class RaceDetector::Watcher final : public BlockWatcher {
 public:
  explicit Watcher(RaceDetector& launch)
      : launch_(launch),
        order_(launch.block_threads_, launch.releases_, [this] { shared_.settle(); }),
        global_({launch.global_classes_, launch.facts_, order_, races_}, true),
        shared_({launch.shared_classes_, launch.facts_, order_, races_}) {}

  void begin_block(uint64_t block, std::span<const MemoryObject* const> shared) override {
    last_poll_ = {};
    order_.begin(static_cast<uint32_t>(block));
    shared_.use_objects(shared_objects_ = shared);
  }

  void end_block() override {
    shared_.close_epoch();
    if (!races_.empty()) launch_.collect(races_);
  }

  void on_global_access(const WarpAccess& access, Allocation& allocation) override {
    Region& region = regions_[access.site->id % regions_.size()];
    if (region.object != &allocation)
      region = {shadow_of(allocation), &allocation, allocation.data, launch_.generation_};
    if (!repeats_poll(access, allocation))
      global_.check(region, access, {order_.now(), order_.warp_barrier(access.warp)});
    note_if_strong(access, allocation, true);
  }

  void on_shared_access(const WarpAccess& access, uint32_t object) override {
    shared_.add(access, object);
    note_if_strong(access, *shared_objects_[object], false);
  }

  void on_block_barrier() override {
    shared_.close_epoch();
    order_.on_block_barrier();
  }
  void on_warp_barrier(uint32_t warp, LaneMask lanes) override { order_.on_warp_barrier(warp, lanes); }
  void on_fence(uint32_t warp, LaneMask lanes, Scope scope) override { order_.on_fence(warp, lanes, scope); }
  void on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) override { order_.on_arrive(barrier, warp, lanes); }
  void on_phase_complete(uint64_t barrier) override { order_.on_phase_complete(barrier); }
  void on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) override { order_.on_pass(barrier, warp, lanes); }

 private:
  // A thread that reads the same word again has released nothing in between if its block's time stands still, so
  // whatever races with this read also races with the last.
  bool repeats_poll(const WarpAccess& access, const Allocation& allocation) {
    const AccessSite& site = *access.site;
    if (!site.observes || site.writes() || !is_one_lane(access.lanes)) return false;
    const Poll poll{&site, allocation.base + access.offset_of(first_lane(access.lanes)), access.warp, access.lanes,
                    order_.now()};
    return std::exchange(last_poll_, poll) == poll;
  }

  void note_if_strong(const WarpAccess& access, const MemoryObject& object, bool global) {
    if (!access.site->atomic && !access.site->is_volatile) return;
    if (access.site->observes) order_.on_observation(access, object.base);
    if (launch_.facts_.orders_memory) order_.on_strong_access(access, object.base, global);
  }

  using Poll = std::tuple<const AccessSite*, Address, uint32_t, LaneMask, Stamp>;

  RaceDetector& launch_;
  Races races_;
  BlockOrder order_;
  ShadowChecker global_;
  SharedLog shared_;
  std::span<const MemoryObject* const> shared_objects_;
  std::array<Region, 32> regions_;
  Poll last_poll_;
};

RaceDetector::RaceDetector(uint32_t block_threads, const KernelFacts& facts, Report report)
    : block_threads_(block_threads), facts_(facts), report_(std::move(report)), generation_(++launches) {
  for (const AccessSite* access : facts.accesses) {
    global_classes_.push_back(AccessClass::of(*access, true));
    shared_classes_.push_back(AccessClass::of(*access, false));
  }
}

std::unique_ptr<BlockWatcher> RaceDetector::watch_blocks() { return std::make_unique<Watcher>(*this); }

void RaceDetector::collect(Races& races) {
  for (const auto& [key, group] : races.groups()) harmful_races_ += group.example.is_mild() ? 0 : group.count;
  {
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (races_.empty()) held_since_ = now;
    races_.absorb(races);
    if (now - held_since_ < longest_hold) return;
  }
  flush();
}

void RaceDetector::flush() {
  const std::lock_guard lock(mutex_);
  if (!races_.empty()) report_(std::exchange(races_, {}));
}

}  // namespace warpgrind::checks
