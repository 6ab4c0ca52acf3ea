// A programmatic dependent launch may start before the writes of the kernel before it are visible. CUDA Programming
// Guide, "Programmatic Dependent Launch and Synchronization". A block counts as having waited once any of its threads
// has, since kernels let one warp wait and the others follow it through an mbarrier.
#include <set>

#include "checks/kernel/observers.h"
#include "checks/kernel/phrases.h"
#include "model/work.h"

namespace warpgrind::checks {
namespace {

class EarlyStart final : public BlockObserver {
 public:
  explicit EarlyStart(const ObservedLaunch& observed) : observed_(observed) {}

  void begin_block(uint64_t block, std::span<const MemoryObject* const> /*shared*/) override {
    block_ = block;
    has_waited_ = block >= observed_.launch.grid.count();
  }
  void on_dependency_wait() override { has_waited_ = true; }

  void on_global_access(const GlobalAccess& global) override {
    const WarpAccess& access = global.lanes();
    if (has_waited_ || reported_.contains(access.site->site)) return;
    for (const MemoryUse& use : observed_.launch.overlaps->uses) {
      if (use.allocation->base != global.object().base || !use.is_write || (use.is_strong && access.site->is_strong()))
        continue;
      for (const uint32_t lane : EachLane(access.lanes)) {
        const ByteRange bytes{access.offset_of(lane), access.offset_of(lane) + access.site->width};
        if (bytes.begin < use.extent.end && use.extent.begin < bytes.end &&
            (!use.bytes || use.bytes->first_overlap(bytes)))
          return report(access, lane, use);
      }
    }
  }

 private:
  void report(const WarpAccess& access, uint32_t lane, const MemoryUse& use) {
    const Launch& launch = observed_.launch;
    const Launch& earlier = *launch.overlaps->work->launch;
    reported_.insert(access.site->site);
    Finding finding{.kind = Kind::stream_race, .stack = stack_of(access.site->site)};
    finding.related.push_back(
        {compose("`{}` writes it here", kernel_name(earlier)), stack_of(use.site), Role::other_access});
    finding.message = compose("`{}` {} {} before it has waited for the kernel that writes it", kernel_name(launch),
                              verb_for(*access.site), phrase_for(*use.allocation, finding));
    finding.label =
        thread_text(launch, block_, (access.warp * warp_size) + lane) + " may get here while that is still running";
    finding.help = "with programmatic stream serialisation, call `cudaGridDependencySynchronize()` before this";
    add_launch(launch, finding);
    observed_.sink.report(std::move(finding));
  }

  ObservedLaunch observed_;
  uint64_t block_ = 0;
  bool has_waited_ = false;
  std::set<const Site*> reported_;
};

class EarlyStarts final : public LaunchObserver {
 public:
  explicit EarlyStarts(const ObservedLaunch& observed) : observed_(observed) {}
  std::unique_ptr<BlockObserver> observe_blocks() override { return std::make_unique<EarlyStart>(observed_); }

 private:
  ObservedLaunch observed_;
};

}  // namespace

std::unique_ptr<LaunchObserver> observe_early_start(const ObservedLaunch& observed) {
  return observed.launch.overlaps && observed.sink.wants(Kind::stream_race) ? std::make_unique<EarlyStarts>(observed)
                                                                            : nullptr;
}

}  // namespace warpgrind::checks
