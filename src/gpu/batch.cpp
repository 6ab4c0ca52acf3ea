#include "gpu/batch.h"

#include <algorithm>
#include <utility>

#include "gpu/execution.h"

namespace warpgrind::gpu {
namespace {

constexpr uint64_t launches_before_joining = 32;
// Fewer than the driver queues, so that a launch never blocks behind a kernel that has to be given up.
constexpr uint32_t most_launches = 256;
constexpr size_t most_members = 8;

class Unawaited final : public Execution {
 public:
  State advance() override { return State::finished; }
  bool polls_host_memory() const override { return false; }
  void end_as_deadlock() override {}
  LaunchResult take_result() override { return {.has_mere_spot_checks = true}; }
};

bool tells_only_bad_accesses(const Instrumented& code) {
  return !code.takes_samples && !code.uses_heap && !code.uses_arrays && !code.may_print && !code.may_stop &&
         !code.may_poll && !code.may_recurse && code.unchecked_access == nullptr;
}

}  // namespace

Batch::Batch(Gpu& gpu, OnCount on_count) : gpu_(gpu), on_count_(std::move(on_count)) {}
Batch::~Batch() = default;

bool Batch::may_join(const Launch& launch) {
  if (!launch.on_late_result || launch.cooperative || launch.kernel->machine_code || gpu_.traits_.has_libraries)
    return false;
  return ++launches_of_kernel_[launch.kernel.get()] > launches_before_joining &&
         tells_only_bad_accesses(static_cast<const GpuKernel&>(*launch.kernel).code());
}

std::unique_ptr<Execution> Batch::take(Launch& launch) {
  if (!may_join(launch)) return nullptr;
  auto like = std::ranges::find_if(members_, [&](const auto& member) { return member->is_like(launch); });
  if (launches_ == most_launches || (like == members_.end() && members_.size() == most_members) ||
      has_unawaited_trouble()) {
    finish();
    like = members_.end();
  }
  if (gpu_.memory_.is_lost() || (members_.empty() && !gpu_.memory_.is_idle())) return nullptr;
  if (like != members_.end()) {
    (*like)->repeat(std::move(launch));
  } else {
    CUstream stream = members_.empty() ? nullptr : members_.front()->stream();
    members_.push_back(std::make_unique<GpuExecution>(gpu_, std::move(launch), stream));
  }
  on_count_(++launches_);
  return std::make_unique<Unawaited>();
}

bool Batch::has_unawaited_trouble() const { return !std::ranges::all_of(members_, &GpuExecution::is_going_well); }

void Batch::finish() {
  if (members_.empty()) return;
  launches_ = 0;
  const std::vector<std::unique_ptr<GpuExecution>> members = std::exchange(members_, {});
  for (const std::unique_ptr<GpuExecution>& member : members) {
    // They share a stream, so any of them may be what keeps it busy.
    member->advance([&] { return std::ranges::any_of(members, &GpuExecution::should_be_abandoned); });
    const LaunchResult result = member->take_result();
    if (result.illegal_address || result.misaligned_address) launches_of_kernel_[member->launch().kernel.get()] = 0;
    member->launch().on_late_result(result);
  }
  on_count_(0);
}

}  // namespace warpgrind::gpu
