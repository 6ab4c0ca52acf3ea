#include "cpu/machine/footprints.h"

#include <algorithm>

namespace warpgrind::cpu {

SharedBitmap& SharedBitmaps::of(const Allocation& allocation, Sort sort) {
  const std::lock_guard lock(mutex_);
  auto& all = by_allocation_[&allocation];
  const auto known = std::ranges::find(all, sort, [](const auto& entry) { return entry.first; });
  return (known != all.end() ? *known : all.emplace_back(sort, allocation.size)).second;
}

void SharedBitmaps::add_to(Footprint& footprint) {
  for (const auto& [sort, bitmap] : by_allocation_.at(footprint.allocation.get()))
    bitmap.add_to((footprint.*sort).bytes);
}

Touches& Footprints::touches_for(Allocation& allocation, const AccessSite& access, SharedBitmaps& shared) {
  Footprint& footprint = by_allocation_[&allocation];
  if (!footprint.allocation) footprint.allocation = allocation.shared_from_this();
  const bool strong = access.is_strong() || access.seeds_swap;
  const SharedBitmaps::Sort sort = access.writes() ? (strong ? &Footprint::strong_writes : &Footprint::writes)
                                                   : (strong ? &Footprint::strong_reads : &Footprint::reads);
  Footprint::Use& use = footprint.*sort;
  if (use.site == nullptr) use.site = access.site;
  use.reaches_host |= access.is_strong() && access.scope == Scope::system;
  use.decides |= access.purpose == AccessSite::Purpose::wait || access.purpose == AccessSite::Purpose::test;
  if (const auto known = touches_.find(&use); known != touches_.end()) return known->second;
  return touches_.try_emplace(&use, use.bytes, shared.of(allocation, sort)).first->second;
}

void Footprints::flush() {
  for (auto& [use, touches] : touches_) touches.flush();
}

bool Footprints::has_polled_host_memory() const {
  return std::ranges::any_of(by_allocation_, [](const auto& entry) {
    const Footprint& footprint = entry.second;
    return (footprint.strong_reads.decides || footprint.strong_writes.decides) && is_host_visible(entry.first->kind);
  });
}

bool Footprints::has_strong_reads() const {
  return std::ranges::any_of(by_allocation_, [](const auto& entry) {
    return entry.second.strong_reads.decides || entry.second.strong_writes.decides;
  });
}

void Footprints::absorb(Footprints& other) {
  other.touches_.clear();
  by_allocation_.merge(other.by_allocation_);
  for (auto& [allocation, theirs] : other.by_allocation_) by_allocation_.at(allocation).absorb(theirs);
  other.by_allocation_.clear();
}

std::vector<Footprint> Footprints::take(SharedBitmaps& shared) {
  touches_.clear();
  std::vector<Footprint> all;
  all.reserve(by_allocation_.size());
  for (auto& [allocation, footprint] : by_allocation_) shared.add_to(all.emplace_back(std::move(footprint)));
  by_allocation_.clear();
  std::ranges::sort(all, {}, [](const Footprint& footprint) { return footprint.allocation->base; });
  return all;
}

}  // namespace warpgrind::cpu
