#include "profile/collector.h"

#include <algorithm>

#include "model/library_code.h"
#include "profile/lines.h"

namespace warpgrind::profile {

Collector*& process_collector() {
  static Collector* collector = nullptr;
  return collector;
}

// A line has been reached by as many threads as its busiest stretch, and so has each call that leads there.
void Collector::cover(Coverage& coverage, const PlacedTally& place, const TallyCounts& counts) {
  const Tally& tally = *place.tally;
  const auto line_at = [&](const Site* site) -> CoveredLine& {
    return coverage.try_emplace({site->file, site->line}, CoveredLine{std::string(site->file), site->line})
        .first->second;
  };
  for (const Tally::Share& share : tally.shares) {
    for (const Site* frame = users_frame(share.site); frame != nullptr; frame = users_frame(frame->caller))
      line_at(frame).threads = std::max(line_at(frame).threads, counts.lanes);
  }
  if (tally.sort != Tally::Sort::branch || !is_users(tally.site)) return;
  CoveredLine branch;
  branch.branches.resize(tally.branch_number + 1);
  branch.branches.back() = {counts.jumping_lanes, counts.lanes - counts.jumping_lanes};
  line_at(tally.site).absorb(branch);
}

void Collector::on_module(const ptx::Module& module) {
  const std::lock_guard lock(mutex_);
  head_.has_unoptimized_code |= module.debug;
  for (const ptx::Function& function :
       counts_coverage_ ? std::span(module.functions) : std::span<const ptx::Function>()) {
    for (const auto& [at, tally] : tallies_of(function, false)) cover(never_run_, {tally}, {});
  }
}

void Collector::on_launch(const Launch& launch, std::span<const PlacedTally> tallies,
                          std::span<const TallyCounts> counts) {
  const std::lock_guard lock(mutex_);
  head_.architecture = launch.architecture->number;
  const Kernel& kernel = *launch.kernel;
  KernelCounts*& known = kernel_named_[kernel.symbol];
  if (known == nullptr)
    known = kernels_.emplace_back(std::make_unique<KernelCounts>(KernelCounts{{kernel.name, kernel.symbol}})).get();
  for (const uintptr_t address : known->profile.launches == 0 ? launch.launched_at : HostStack()) {
    if (const Site* site = script_site(address))
      known->profile.script_frames.push_back({std::string(site->function), std::string(site->file), site->line});
  }
  const Dim3 grid = launch.grid;
  const Dim3 block = launch.block;
  known->profile.add_launches({{grid.x, grid.y, grid.z},
                               {block.x, block.y, block.z},
                               kernel.static_shared_bytes + launch.dynamic_shared_bytes,
                               1});
  ++known->profile.launches;
  known->profile.warps += grid.count() * ((block.count() + warp_size - 1) / warp_size);
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i].executions != 0) known->tallies[tallies[i]].add(counts[i]);
  }
}

void Collector::on_copy(const Stack& stack, std::string_view direction, uint64_t bytes, const Allocation* upload,
                        ByteRange range) {
  const std::lock_guard lock(mutex_);
  CopyProfile& copy = copies_.try_emplace({stack, direction}, CopyProfile{stack, std::string(direction)}).first->second;
  ++copy.calls;
  copy.bytes += bytes;
  if (upload == nullptr) return;
  // It counts as unused until something reads a part of it. One that this replaces stays so.
  copy.unused_bytes += bytes;
  const Address begin = upload->base + range.begin;
  const Address end = upload->base + range.end;
  for (auto other = unread_.lower_bound(upload->base);
       other != unread_.end() && other->first < end && other->second.end > begin;) {
    const bool is_replaced = other->first >= begin && other->second.end <= end;
    if (!is_replaced) other->second.copy->unused_bytes -= other->second.bytes;
    other = unread_.erase(other);
  }
  if (const auto [entry, is_new] = unread_.try_emplace(begin, Upload{&copy, end, bytes}); !is_new)
    copy.unused_bytes -= bytes;
}

void Collector::on_uses(std::span<const MemoryUse> uses) {
  const std::lock_guard lock(mutex_);
  for (const MemoryUse& use : uses) {
    if (use.is_write && !use.is_strong) continue;
    const Address base = use.allocation->base;
    auto upload = unread_.upper_bound(base + use.extent.begin);
    if (upload != unread_.begin() && std::prev(upload)->second.end > base + use.extent.begin) --upload;
    for (; upload != unread_.end() && upload->first < base + use.extent.end; upload = unread_.erase(upload))
      upload->second.copy->unused_bytes -= upload->second.bytes;
  }
}

std::optional<Measurements> Collector::measurements() {
  const std::unique_lock lock(mutex_, std::chrono::milliseconds(100));
  if (!lock) return std::nullopt;
  Measurements all{head_};
  Coverage coverage = never_run_;
  for (const auto& kernel : kernels_) {
    if (counts_costs_) all.profile.kernels.emplace_back(kernel->profile).lines = lines_of(kernel->tallies);
    if (!counts_coverage_) continue;
    Coverage own;
    for (const auto& [place, counts] : kernel->tallies) cover(own, place, counts);
    for (const auto& [key, line] : own)
      coverage.try_emplace(key, CoveredLine{line.file, line.line}).first->second.absorb(line);
  }
  for (const auto& [key, copy] : copies_) all.profile.copies.push_back(copy);
  for (auto& [key, line] : coverage) all.coverage.push_back(std::move(line));
  return all;
}

}  // namespace warpgrind::profile
