#include "checks/api/thread_race.h"

#include <algorithm>
#include <ranges>

#include "checks/api/uses.h"
#include "checks/wording.h"
#include "host/thread_order.h"

namespace warpgrind::checks {

bool ThreadRaceCheck::compare(const Entry& earlier, const Entry& later) {
  const Issuer& first = earlier.by->issuer;
  const Issuer& second = later.by->issuer;
  if (!conflict(earlier.use, later.use) || second.knows.includes(first.stamp) || first.knows.includes(second.stamp))
    return false;
  // One stream makes each update whole, as a lock would.
  if (earlier.updates && later.updates && earlier.by->stamp.timeline == later.by->stamp.timeline) return false;
  const std::optional<ByteRange> bytes = overlap(earlier.use, later.use);
  if (!bytes || (!earlier.by->is_checked && !later.by->is_checked)) return false;
  if (!first.is_seen || !second.is_seen) {
    sink_.note({GapReason::unseen_thread_order, stack_of(later.by->work->call.stack)});
    return true;
  }
  sink_.report(race_between_threads({earlier.use, *earlier.by}, {later.use, *later.by}, *bytes));
  return true;
}

void ThreadRaceCheck::on_wait(const Issuer& waiter, std::span<const FinishedUse> finished) {
  if (waiter.stamp.timeline == 0 || !waiter.is_seen) return forget_waits();
  for (const FinishedUse& one : finished) awaited_.erase(one.use.allocation.get());
  for (const FinishedUse& one : finished) {
    awaited_[one.use.allocation.get()].uses.push_back(one);
    watch(one.use);
  }
  for (auto& [allocation, awaited] : awaited_) {
    if (std::ranges::count(awaited.waits, waiter.stamp.timeline, &Stamp::timeline) == 0)
      awaited.waits.push_back(waiter.stamp);
  }
}

bool ThreadRaceCheck::on_host_access(const Allocation& allocation, const host::Access& access) {
  const auto awaited = awaited_.extract(&allocation);
  if (!awaited) return false;
  const Issuer thread = host::this_issuer();
  if (!thread.is_seen ||
      std::ranges::any_of(awaited.mapped().waits, [&](Stamp wait) { return thread.knows.includes(wait); }))
    return true;
  const uint64_t offset = access.address - allocation.base;
  for (const auto& [use, by] : awaited.mapped().uses) {
    const std::optional<ByteRange> bytes =
        overlap(use, ByteRange{offset, offset + (access.is_exact() ? access.size : 1)});
    if (!bytes || use.is_strong || !(use.is_write || access.is_write)) continue;
    sink_.report(race_with_other_threads_wait({use, *by}, access, *bytes));
    break;
  }
  return true;
}

void ThreadRaceCheck::on_finished(const std::shared_ptr<const Occurrence>& occurrence,
                                  std::span<const MemoryUse> uses) {
  constexpr size_t most_entries = 256;
  if (occurrence->issuer.stamp.timeline == 0) return;
  const Allocation* raced = nullptr;
  for (const MemoryUse& use : uses | std::views::reverse) {
    if (use.allocation->freed) continue;
    const bool updates = std::ranges::any_of(uses, [&](const MemoryUse& other) {
      return other.allocation == use.allocation && other.is_write != use.is_write;
    });
    const Entry later{use, occurrence, updates || (use.is_strong && use.is_write)};
    std::vector<Entry>& entries = latest_[use.allocation.get()];
    if (use.allocation.get() != raced && std::ranges::any_of(entries | std::views::reverse, [&](const Entry& earlier) {
          return compare(earlier, later);
        }))
      raced = use.allocation.get();
    std::erase_if(entries, [&](const Entry& earlier) {
      return occurrence->issuer.knows.includes(earlier.by->issuer.stamp) && earlier.use.is_write == use.is_write &&
             earlier.use.is_strong == use.is_strong && earlier.use.extent == use.extent;
    });
    if (entries.size() == most_entries) {
      if (!occurrence->issuer.knows.includes(entries.front().by->issuer.stamp))
        sink_.note({GapReason::merged_stream_uses, stack_of(occurrence->work->call.stack)});
      entries.erase(entries.begin());
    }
    entries.push_back(later);
  }
}

}  // namespace warpgrind::checks
