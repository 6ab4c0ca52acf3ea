#include "checks/api/pending_uses.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace warpgrind::checks {
namespace {

// One with gaps may take a bit per byte of the allocation.
constexpr size_t most_alike = 256;
constexpr size_t most_alike_with_gaps = 16;

MemoryUse united(const MemoryUse& a, MemoryUse b) {
  const bool is_solid = !a.bytes && !b.bytes && a.extent.begin <= b.extent.end && b.extent.begin <= a.extent.end;
  if (!is_solid) {
    const auto bytes = std::make_shared<ByteSet>();
    a.bytes ? bytes->add(*a.bytes) : bytes->add(a.extent);
    b.bytes ? bytes->add(*b.bytes) : bytes->add(b.extent);
    b.bytes = bytes;
  }
  b.extent = {std::min(a.extent.begin, b.extent.begin), std::max(a.extent.end, b.extent.end)};
  b.decides |= a.decides;
  return b;
}

bool has_gaps(const PendingUse* use) { return use->use.bytes != nullptr; }

}  // namespace

PendingUses::ShelfKey PendingUses::shelf_key(const MemoryUse& use) {
  return {use.is_write, use.is_strong, std::bit_width(use.extent.size())};
}

PendingUses::ChainKey PendingUses::chain_key(const PendingUse& use) {
  return {use.by->stamp.timeline, use.use.is_write, use.use.is_strong, use.host_may_race};
}

void PendingUses::shelve(PendingUse& use) {
  OfAllocation& all = by_allocation_[use.use.allocation.get()];
  all.shelves[shelf_key(use.use)].emplace(std::pair(use.use.extent.begin, use.number), &use);
  all.flags += use.use.decides ? 1 : 0;
}

void PendingUses::unshelve(const PendingUse& use) {
  OfAllocation& all = by_allocation_.at(use.use.allocation.get());
  const auto shelf = all.shelves.find(shelf_key(use.use));
  shelf->second.erase({use.use.extent.begin, use.number});
  if (shelf->second.empty()) all.shelves.erase(shelf);
  all.flags -= use.use.decides ? 1 : 0;
}

void PendingUses::merge(PendingUse& earlier, PendingUse& later) {
  unshelve(later);
  later.use = united(earlier.use, later.use);
  later.oldest = earlier.oldest;
  later.is_watched |= earlier.is_watched;
  shelve(later);
  remove(earlier);
}

void PendingUses::add(PendingUse use) {
  use.number = ++added_;
  const Place place{use.by->stamp.timeline, use.by->stamp.serial, use.number};
  PendingUse& added = uses_.emplace(place, std::move(use)).first->second;
  shelve(added);
  std::vector<PendingUse*>& chain = by_allocation_.at(added.use.allocation.get()).chains[chain_key(added)];
  chain.push_back(&added);
  if (has_gaps(&added) && static_cast<size_t>(std::ranges::count_if(chain, has_gaps)) > most_alike_with_gaps) {
    auto with_gaps = chain | std::views::filter(has_gaps);
    merge(*with_gaps.front(), **std::next(with_gaps.begin()));
  }
  if (chain.size() > most_alike) merge(*chain[0], *chain[1]);
}

void PendingUses::remove(const PendingUse& use) {
  unshelve(use);
  const auto all = by_allocation_.find(use.use.allocation.get());
  const auto chain = all->second.chains.find(chain_key(use));
  std::erase(chain->second, &use);
  if (chain->second.empty()) all->second.chains.erase(chain);
  if (all->second.chains.empty()) by_allocation_.erase(all);
  uses_.erase({use.by->stamp.timeline, use.by->stamp.serial, use.number});
}

std::vector<PendingUse*> PendingUses::find(const Allocation& allocation, const MemoryUse& use, Sorts sorts) {
  std::vector<PendingUse*> found;
  const auto all = by_allocation_.find(&allocation);
  if (all == by_allocation_.end()) return found;
  for (const auto& [key, shelf] : all->second.shelves) {
    const auto [is_write, is_strong, width] = key;
    if (!sorts({.is_write = is_write, .is_strong = is_strong}, use)) continue;
    const uint64_t earliest = use.extent.begin - std::min(use.extent.begin, uint64_t{1} << width);
    for (auto at = shelf.lower_bound({earliest, 0}); at != shelf.end() && at->first.first < use.extent.end; ++at) {
      if (at->second->use.extent.end > use.extent.begin) found.push_back(at->second);
    }
  }
  std::ranges::sort(found, std::greater(), &PendingUse::number);
  return found;
}

std::vector<PendingUse*> PendingUses::near(const MemoryUse& use, Sorts sorts) {
  return find(*use.allocation, use, sorts);
}

std::vector<PendingUse*> PendingUses::near(const Allocation& allocation, ByteRange extent) {
  return find(allocation, {.extent = extent}, [](const MemoryUse&, const MemoryUse&) { return true; });
}

std::vector<PendingUse*> PendingUses::alike(const PendingUse& use) {
  const auto all = by_allocation_.find(use.use.allocation.get());
  if (all == by_allocation_.end()) return {};
  const auto chain = all->second.chains.find(chain_key(use));
  return chain != all->second.chains.end() ? chain->second : std::vector<PendingUse*>();
}

bool PendingUses::has_flags(const Allocation& allocation) const {
  const auto all = by_allocation_.find(&allocation);
  return all != by_allocation_.end() && all->second.flags != 0;
}

bool PendingUses::has_any(uint64_t after, Stamp last) const {
  const auto first = uses_.lower_bound({last.timeline, after + 1, 0});
  return first != uses_.end() && first->first < Place{last.timeline, last.serial + 1, 0};
}

std::vector<PendingUse> PendingUses::take_until(Stamp last) {
  std::vector<PendingUse> taken;
  while (has_any(0, last)) {
    const PendingUse& first = uses_.lower_bound({last.timeline, 0, 0})->second;
    taken.push_back(first);
    remove(first);
  }
  return taken;
}

}  // namespace warpgrind::checks
