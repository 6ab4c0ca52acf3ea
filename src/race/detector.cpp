#include "race/detector.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <tuple>
#include <utility>

#include "race/classes.h"
#include "race/cluster_memory.h"
#include "race/shared_log.h"

namespace warpgrind::race {
namespace {

std::atomic<uint32_t> launches = 0;

std::mutex lending_shadows;

}  // namespace

struct RaceDetector::Cluster {
  ClusterOrder order;
  ClusterMemory memory;
};

class RaceDetector::Observer final : public BlockObserver {
 public:
  explicit Observer(RaceDetector& launch)
      : launch_(launch),
        order_(launch.order_, [this] { shared_.settle(); }),
        global_(context_for(launch.global_classes_), true),
        shared_(context_for(launch.shared_classes_)),
        of_cluster_(context_for(launch.shared_classes_), false) {}
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  ~Observer() override {
    for (const auto& [site, count] : lenient_) {
      const auto reason = launch_.exemption_for_ ? launch_.exemption_for_(*site.first, site.second) : std::nullopt;
      if (reason) gaps_.add(*reason, site.first->site, count);
    }
    launch_.collect(races_, gaps_);
    // The records of global memory outlast a member of a family.
    if (!launch_.order_.has_family()) return;
    const std::lock_guard lock(launch_.mutex_);
    launch_.arenas_.push_back(global_.take_arena());
  }

  void take_seat(const Seat& seat) override {
    has_visitors_ = launch_.facts_.has_agents || seat.launch.cluster.count() > 1;
    cluster_ = has_visitors_ ? launch_.cluster_at(seat) : std::make_shared<Cluster>();
    rank_ = seat.rank;
    order_.take_seat(seat, {cluster_, &cluster_->order}, has_visitors_);
  }

  void begin_block(uint64_t block, std::span<const MemoryObject* const> shared) override {
    last_poll_ = {};
    order_.begin(static_cast<uint32_t>(block));
    shared_.use_objects(shared_objects_ = shared);
    if (!has_visitors_) return;
    of_cluster_.recycle();
    cluster_->memory.begin_block(rank_, block, shared);
  }

  void abandon_block() override { is_abandoned_ = true; }

  void end_block() override {
    shared_.close_epoch();
    Races unsure;
    if (has_visitors_) cluster_->memory.end_block(rank_, order_, is_abandoned_ ? unsure : races_);
    hand_in_races();
  }

  void on_pause() override {
    shared_.look_ahead();
    hand_in_races();
  }

  bool needs_repeated_shared_accesses() const override { return has_raced_ || !gaps_.empty(); }

  void on_global_access(const GlobalAccess& global) override {
    const WarpAccess& access = global.lanes();
    const MemoryObject& object = global.object();
    Region& region = regions_[access.site->id % regions_.size()];
    if (region.object != &object) region = {launch_.shadow_of(global), &object, nullptr, launch_.generation_};
    if (!repeats_poll(access, object)) global_.check(region, global, {order_.now(), order_.warp_barrier(access.warp)});
    note_if_strong(access, object.base, true);
  }

  void on_shared_access(const WarpAccess& access, uint32_t object) override {
    if (has_visitors_) return on_remote_access(access, rank_, object);
    shared_.add(access, object);
    note_if_strong(access, shared_objects_[object]->base, false);
  }

  void on_remote_access(const WarpAccess& access, uint32_t rank, uint32_t object) override {
    constexpr uint32_t rank_shift = 48;
    const AccessSite& site = *access.site;
    ClusterMemory& memory = cluster_->memory;
    of_cluster_.check(memory.region(rank, object), access, {order_.now(), order_.warp_barrier(access.warp)});
    // A product that is never waited for has no effect.
    if (rank != rank_ || (site.is_by_agent() && site.doer != AccessSite::Doer::product))
      memory.note_visit(access, rank, object, order_, races_);
    note_if_strong(access, shared_objects_[object]->base + (Address{rank} << rank_shift), false);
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

  void on_relaxed_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) override {
    order_.on_relaxed_arrive(barrier, warp, lanes);
  }
  void on_relaxed_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) override {
    order_.on_relaxed_pass(barrier, warp, lanes);
  }
  void begin_errand(Errand errand, uint32_t warp, LaneMask lanes) override { order_.begin_errand(errand, warp, lanes); }
  void end_errand() override { order_.end_errand(); }
  void on_errand_arrives(Errand errand, uint64_t barrier) override { order_.on_errand_arrives(errand, barrier); }
  void on_errands_awaited(Errand next, uint32_t warp, LaneMask lanes) override {
    order_.on_errands_awaited(next, warp, lanes);
  }
  void on_proxy_fence(uint32_t warp, LaneMask lanes) override { order_.on_proxy_fence(warp, lanes); }
  void on_child_launch(uint32_t member, uint32_t warp, uint32_t lane) override {
    order_.on_child_launch(member, warp, lane);
  }

 private:
  void hand_in_races() {
    if (races_.empty()) return;
    has_raced_ = true;
    launch_.collect(races_, gaps_);
  }

  BlockContext context_for(std::span<const AccessClass> classes) {
    return {classes,
            launch_.facts_,
            order_,
            races_,
            gaps_,
            launch_.spill_budget_,
            static_cast<bool>(launch_.exemption_for_)};
  }

  // A thread that reads the same word again has released nothing in between if its block's time stands still, so
  // whatever races with this read also races with the last.
  bool repeats_poll(const WarpAccess& access, const MemoryObject& object) {
    const AccessSite& site = *access.site;
    if (!site.observes || site.writes() || !is_one_lane(access.lanes)) return false;
    const Poll poll{&site, object.base + access.offset_of(first_lane(access.lanes)), access.warp, access.lanes,
                    order_.now()};
    return std::exchange(last_poll_, poll) == poll;
  }

  void note_if_strong(const WarpAccess& access, Address base, bool global) {
    const AccessSite& site = *access.site;
    if (site.is_by_agent() || site.is_mbarrier) return;
    if (site.is_strong() || site.seeds_swap) return note_strong(access, base, global);
    order_.on_other_access(access);
  }

  void note_strong(const WarpAccess& access, Address base, bool global) {
    using enum AccessSite::Purpose;
    const AccessSite& site = *access.site;
    if (!site.atomic || site.is_widened) lenient_[{&site, global}] += lane_count(access.lanes);
    if (!site.is_strong()) return;
    if (site.purpose == wait || site.purpose == ticket) order_.on_observation(access, base);
    if (!launch_.facts_.orders_memory) return;
    if (launch_.has_locks_ && (site.locks || site.unlocks)) order_.on_lock_access(access, base, global);
    if (!site.locks) order_.on_other_access(access);
    order_.on_strong_access(access, base, global);
  }

  using Poll = std::tuple<const AccessSite*, Address, uint32_t, LaneMask, Timestamp>;

  RaceDetector& launch_;
  Races races_;
  GapCounts gaps_;
  // How often each access ran that may be exempt, and whether in global memory.
  std::map<std::pair<const AccessSite*, bool>, uint64_t> lenient_;
  BlockOrder order_;
  ShadowChecker global_;
  SharedLog shared_;
  ShadowChecker of_cluster_;
  std::shared_ptr<Cluster> cluster_;
  uint32_t rank_ = 0;
  bool has_visitors_ = false;
  bool is_abandoned_ = false;
  std::span<const MemoryObject* const> shared_objects_;
  std::array<Region, 32> regions_;
  Poll last_poll_;
  bool has_raced_ = false;
};

RaceDetector::RaceDetector(const Launch& launch, const KernelFacts& facts, ExemptionRule exemption_for, Visit on_news)
    : launch_(launch),
      facts_(facts),
      exemption_for_(std::move(exemption_for)),
      on_news_(std::move(on_news)),
      generation_(++launches),
      global_classes_(classify(launch, facts, true, exemption_for_)),
      shared_classes_(classify(launch, facts, false, exemption_for_)),
      has_locks_(facts.has_locks()),
      order_(launch.family) {}

std::shared_ptr<RaceDetector::Cluster> RaceDetector::cluster_at(const Seat& seat) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Cluster> cluster = clusters_[seat.cluster].lock();
  if (!cluster) clusters_[seat.cluster] = cluster = std::make_shared<Cluster>();
  return cluster;
}

RaceDetector::~RaceDetector() {
  const std::lock_guard lock(lending_shadows);
  for (const auto& [base, shadow] : shadows_) {
    if (shadow.lent) shadow.lent->is_taken = false;
  }
}

Line* RaceDetector::shadow_of(const GlobalAccess& access) {
  const std::lock_guard lock(lending_shadows);
  const auto [entry, is_new] = shadows_.try_emplace(access.object().base);
  Shadow& shadow = entry->second;
  if (is_new && !std::exchange(access.shadow()->is_taken, true)) shadow.lent = access.shadow();
  Pages& pages = shadow.lent ? shadow.lent->pages : shadow.own;
  const uint64_t size = access.object().size;
  if (pages.size() == 0) pages = Pages(Region::shadow_bytes(size), Pages::cautious_use(size));
  if (launch_.may_cover(size)) pages.expect_dense_use();
  return pages.data<Line>();
}

std::unique_ptr<BlockObserver> RaceDetector::observe_blocks() { return std::make_unique<Observer>(*this); }

void RaceDetector::collect(Races& races, GapCounts& gaps) {
  const std::lock_guard lock(mutex_);
  gaps_.absorb(gaps);
  if (races_.absorb(races)) on_news_(races_);
}

void RaceDetector::flush(const Visit& visit, GapCounts& gaps) {
  const std::lock_guard lock(mutex_);
  gaps.absorb(gaps_);
  if (!races_.empty()) visit(std::exchange(races_, {}));
}

}  // namespace warpgrind::race
