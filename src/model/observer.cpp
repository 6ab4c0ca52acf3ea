#include "model/observer.h"

#include <algorithm>

namespace warpgrind {
namespace {

struct EachObserver final : BlockObserver {
  template <class... Parameters, class... Arguments>
  void tell(void (BlockObserver::*event)(Parameters...), const Arguments&... arguments) const {
    for (const auto& member : members) ((*member).*event)(arguments...);
  }

  void begin_block(uint64_t block, std::span<const MemoryObject* const> shared) override {
    tell(&BlockObserver::begin_block, block, shared);
  }
  void take_seat(const Seat& seat) override { tell(&BlockObserver::take_seat, seat); }
  void end_block() override { tell(&BlockObserver::end_block); }
  void abandon_block() override { tell(&BlockObserver::abandon_block); }
  void on_pause() override { tell(&BlockObserver::on_pause); }
  void on_global_access(const GlobalAccess& access) override { tell(&BlockObserver::on_global_access, access); }
  void on_shared_access(const WarpAccess& access, uint32_t object) override {
    tell(&BlockObserver::on_shared_access, access, object);
  }
  bool needs_repeated_shared_accesses() const override {
    return std::ranges::any_of(members, &BlockObserver::needs_repeated_shared_accesses);
  }
  void on_block_barrier() override { tell(&BlockObserver::on_block_barrier); }
  void on_warp_barrier(uint32_t warp, LaneMask lanes) override { tell(&BlockObserver::on_warp_barrier, warp, lanes); }
  void on_fence(uint32_t warp, LaneMask lanes, Scope scope) override {
    tell(&BlockObserver::on_fence, warp, lanes, scope);
  }
  void on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) override {
    tell(&BlockObserver::on_arrive, barrier, warp, lanes);
  }
  void on_phase_complete(uint64_t barrier) override { tell(&BlockObserver::on_phase_complete, barrier); }
  void on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) override {
    tell(&BlockObserver::on_pass, barrier, warp, lanes);
  }

  void on_remote_access(const WarpAccess& access, uint32_t rank, uint32_t object) override {
    tell(&BlockObserver::on_remote_access, access, rank, object);
  }
  void on_relaxed_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) override {
    tell(&BlockObserver::on_relaxed_arrive, barrier, warp, lanes);
  }
  void on_relaxed_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) override {
    tell(&BlockObserver::on_relaxed_pass, barrier, warp, lanes);
  }
  void begin_errand(Errand errand, uint32_t warp, LaneMask lanes) override {
    tell(&BlockObserver::begin_errand, errand, warp, lanes);
  }
  void end_errand() override { tell(&BlockObserver::end_errand); }
  void on_errand_arrives(Errand errand, uint64_t barrier) override {
    tell(&BlockObserver::on_errand_arrives, errand, barrier);
  }
  void on_errands_awaited(Errand next, uint32_t warp, LaneMask lanes) override {
    tell(&BlockObserver::on_errands_awaited, next, warp, lanes);
  }
  void on_proxy_fence(uint32_t warp, LaneMask lanes) override { tell(&BlockObserver::on_proxy_fence, warp, lanes); }
  void on_dependency_wait() override { tell(&BlockObserver::on_dependency_wait); }
  void on_child_launch(uint32_t member, uint32_t warp, uint32_t lane) override {
    tell(&BlockObserver::on_child_launch, member, warp, lane);
  }

  std::vector<std::unique_ptr<BlockObserver>> members;
};

}  // namespace

void Observers::add(std::unique_ptr<LaunchObserver> observer) {
  if (observer) members_.push_back(std::move(observer));
}

bool Observers::needs_every_access() const {
  return std::ranges::any_of(members_, &LaunchObserver::needs_every_access);
}

std::unique_ptr<BlockObserver> Observers::observe_blocks() {
  if (members_.size() < 2) return members_.empty() ? nullptr : members_.front()->observe_blocks();
  auto each = std::make_unique<EachObserver>();
  for (const auto& member : members_) each->members.push_back(member->observe_blocks());
  return each;
}

void Observers::flush() {
  for (const auto& member : members_) member->flush();
}

}  // namespace warpgrind
