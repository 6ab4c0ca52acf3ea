#include "cpu/machine/footprints.h"

#include <algorithm>

namespace warpgrind::cpu {

Touches& Footprints::touches_for(Allocation& allocation, const AccessSite& access) {
  Footprint& footprint = by_allocation_[&allocation];
  if (!footprint.allocation) footprint.allocation = allocation.shared_from_this();
  const bool strong = access.is_strong() || access.seeds_swap;
  Footprint::Use& use = access.writes() ? (strong ? footprint.strong_writes : footprint.writes)
                                        : (strong ? footprint.strong_reads : footprint.reads);
  if (use.site == nullptr) use.site = access.site;
  use.reaches_host |= access.is_strong() && access.scope == Scope::system;
  use.decides |= access.purpose == AccessSite::Purpose::wait || access.purpose == AccessSite::Purpose::test;
  return touches_.try_emplace(&use, use.bytes, allocation.size).first->second;
}

void Footprints::flush() {
  for (auto& [use, touches] : touches_) touches.flush();
  touches_.clear();
}

bool Footprints::has_polled_host_memory() const {
  return std::ranges::any_of(by_allocation_, [](const auto& entry) {
    const Footprint& footprint = entry.second;
    return (footprint.strong_reads.decides || footprint.strong_writes.decides) && is_host_visible(entry.first->kind);
  });
}

void Footprints::absorb(Footprints& other) {
  other.flush();
  by_allocation_.merge(other.by_allocation_);
  for (auto& [allocation, theirs] : other.by_allocation_) {
    Footprint& ours = by_allocation_.at(allocation);
    for (const auto use :
         {&Footprint::reads, &Footprint::writes, &Footprint::strong_reads, &Footprint::strong_writes}) {
      (ours.*use).bytes.absorb((theirs.*use).bytes);
      (ours.*use).reaches_host |= (theirs.*use).reaches_host;
      (ours.*use).decides |= (theirs.*use).decides;
      if ((ours.*use).site == nullptr) (ours.*use).site = (theirs.*use).site;
    }
  }
  other.by_allocation_.clear();
}

std::vector<Footprint> Footprints::take() {
  flush();
  std::vector<Footprint> all;
  all.reserve(by_allocation_.size());
  for (auto& [allocation, footprint] : by_allocation_) all.push_back(std::move(footprint));
  by_allocation_.clear();
  std::ranges::sort(all, {}, [](const Footprint& footprint) { return footprint.allocation->base; });
  return all;
}

}  // namespace warpgrind::cpu
