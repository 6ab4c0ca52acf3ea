#include "checks/api/stream_race.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "checks/api/uses.h"
#include "checks/wording.h"
#include "host/shadow.h"

namespace warpgrind::checks {
namespace {

constexpr ByteRange everything{0, UINT64_MAX};

// Whether whatever races with `earlier` also races with `later`, which is ordered after it.
bool supersedes(const MemoryUse& later, const MemoryUse& earlier) {
  const bool as_strict = (later.is_write && !later.is_strong) ||
                         (later.is_write == earlier.is_write && later.is_strong == earlier.is_strong);
  return as_strict && !later.bytes && later.extent.begin <= earlier.extent.begin &&
         later.extent.end >= earlier.extent.end;
}

void end_watch(const MemoryUse& use) {
  host::end_watch(use.allocation->base + use.extent.begin, use.extent.size(), host::Watch::pending_accesses);
}

// What whoever sees a flag of this work may count on.
StreamClock published_by(const Occurrence& sender) {
  if (sender.has_fences || !sender.work->launch) return sender.clock;
  StreamClock clock;
  sender.clock.any_of([&](Stamp stamp) {
    clock.add({stamp.timeline, stamp.serial - (stamp.timeline == sender.stamp.timeline ? 1 : 0)});
    return false;
  });
  return clock;
}

Gap gap_at(GapReason reason, const Occurrence& occurrence) { return {reason, stack_of(occurrence.work->call.stack)}; }

}  // namespace

void StreamRaceCheck::find_flags(const Occurrence& occurrence, const MemoryUse& use) {
  if (!use.is_strong || !sink_.allows_exemptions() || (!use.decides && !pending_.has_flags(*use.allocation))) return;
  for (const PendingUse* near : pending_.near(*use.allocation, use.extent)) {
    const PendingUse& entry = *near;
    if (occurrence.clock.includes(entry.by->stamp)) continue;
    // Even a copy may set the flag, for a kernel that had to wait for it.
    const bool overtook = entry.by->stamp.serial > occurrence.stamp.serial;
    const bool receives = use.decides && entry.use.is_write && (entry.use.is_strong || overtook);
    const bool sends = use.is_write && entry.use.decides;
    if (!(receives || sends) || !overlap(entry.use, use)) continue;
    // The one that ends later is compared with the other, whichever way the flag went.
    StreamClock& senders =
        signals_.try_emplace(occurrence.stamp.timeline, Signal{occurrence.stamp}).first->second.senders;
    if (receives) senders.add(published_by(*entry.by));
    if (sends && (occurrence.has_fences || entry.by->has_fences)) senders.add(entry.by->clock);
  }
}

bool StreamRaceCheck::on_finished(const std::shared_ptr<const Occurrence>& occurrence,
                                  std::span<const MemoryUse> uses) {
  if (uses.empty()) return false;
  for (const MemoryUse& use : uses) find_flags(*occurrence, use);
  const StreamClock signalled = signals_.empty() ? StreamClock() : with_signalled(occurrence->clock);
  // One finding an allocation is enough, and writes come last.
  const Allocation* raced = nullptr;
  for (const MemoryUse& use : uses | std::views::reverse) {
    if (use.allocation.get() != raced && find_race({use, occurrence}, signalled)) raced = use.allocation.get();
  }
  if (!order_.is_pending(occurrence->stamp)) return raced != nullptr;
  const bool keeps_order_with_host =
      occurrence->talked_to_host && sink_.exempts(gap_at(GapReason::flag_to_host, *occurrence));
  for (const MemoryUse& use : uses) {
    if (use.allocation->freed) continue;
    const bool polls = use.is_strong && !use.is_write;
    remember({use, occurrence, is_host_visible(use.allocation->kind) && !polls && !keeps_order_with_host});
  }
  return raced != nullptr;
}

StreamClock StreamRaceCheck::with_signalled(StreamClock clock) const {
  std::unordered_set<uint64_t> followed;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const auto& [timeline, signal] : signals_) {
      if (!clock.includes(signal.receiver) || !followed.insert(timeline).second) continue;
      clock.add(signal.senders);
      grew = true;
    }
  }
  return clock;
}

bool StreamRaceCheck::has_pending_use(const StreamClock& clock, const StreamClock& except) const {
  return clock.any_of([&](Stamp last) { return pending_.has_any(except.serial_on(last.timeline), last); });
}

bool StreamRaceCheck::find_race(const PendingUse& later, const StreamClock& also_after) {
  for (const PendingUse* near : pending_.near(later.use, conflict)) {
    const PendingUse& earlier = *near;
    if (later.by->clock.includes(earlier.by->stamp)) continue;
    const std::optional<ByteRange> bytes = overlap(earlier.use, later.use);
    if (!bytes || (!earlier.by->is_checked && !later.by->is_checked)) continue;
    if (also_after.includes(earlier.by->stamp)) {
      sink_.note(gap_at(GapReason::flag_between_streams, *later.by));
    } else if (later.by->clock.includes(earlier.oldest) || also_after.includes(earlier.oldest) ||
               !order_.is_pending(earlier.oldest)) {
      sink_.note(gap_at(GapReason::merged_stream_uses, *later.by));
    } else {
      // Where the reader happened to run first, it may have found bytes that nothing had written yet.
      if (later.use.is_write)
        excuse_unwritten_reads(*later.use.allocation, earlier.by->earlier_origins, [](const Site&) { return true; });
      sink_.report(race_between_streams({earlier.use, *earlier.by}, {later.use, *later.by}, *bytes));
      return true;
    }
  }
  return false;
}

// Only a plain write is compared with other timelines here, since any number of them may read the same bytes.
void StreamRaceCheck::remember(PendingUse entry) {
  const bool is_plain_write = entry.use.is_write && !entry.use.is_strong;
  for (const PendingUse* earlier :
       is_plain_write ? pending_.near(*entry.use.allocation, entry.use.extent) : pending_.alike(entry)) {
    if (entry.by->clock.includes(earlier->by->stamp) && supersedes(entry.use, earlier->use)) pending_.remove(*earlier);
  }
  if (entry.is_watched) watch(entry.use);
  pending_.add(std::move(entry));
}

void StreamRaceCheck::watch_again(const Allocation& allocation, ByteRange extent) {
  // A watch ends in whole units of the sanitizer's shadow.
  constexpr uint64_t slack = 64;
  for (const PendingUse* entry :
       pending_.near(allocation, {extent.begin - std::min(extent.begin, slack), extent.end + slack})) {
    if (entry->is_watched) watch(entry->use);
  }
}

void StreamRaceCheck::renew_watches(const Allocation& allocation) {
  host::end_watch(allocation.base, allocation.size, host::Watch::pending_accesses);
  watch_again(allocation, {0, allocation.size});
}

std::vector<FinishedUse> StreamRaceCheck::on_host_waited(std::span<const Stamp> news) {
  std::erase_if(signals_, [&](const auto& signal) { return !order_.has_pending(signal.second.senders); });
  std::vector<FinishedUse> finished;
  for (const Stamp last : news) {
    for (PendingUse& entry : pending_.take_until(last)) {
      if (entry.is_watched) finished.push_back({std::move(entry.use), std::move(entry.by)});
    }
  }
  for (const FinishedUse& one : finished) end_watch(one.use);
  for (const FinishedUse& one : finished) watch_again(*one.use.allocation, one.use.extent);
  return finished;
}

void StreamRaceCheck::on_free(const Allocation& allocation) {
  for (const PendingUse* entry : pending_.near(allocation, everything)) pending_.remove(*entry);
}

void StreamRaceCheck::on_destroyed(const Allocation& allocation, const ApiCall& call) {
  const std::vector<PendingUse*> entries = pending_.near(allocation, everything);
  const auto user = std::ranges::find_if(entries, [](const PendingUse* entry) { return !allocates(*entry->by); });
  if (user != entries.end()) sink_.report(race_with_destruction({(*user)->use, *(*user)->by}, call));
  on_free(allocation);
}

StreamClock StreamRaceCheck::on_host_access(Allocation& allocation, const host::Access& access) {
  const uint64_t offset = access.address - allocation.base;
  const ByteRange range{offset, offset + (access.is_exact() ? access.size : 1)};
  if (!pending_.has_any(allocation)) renew_watches(allocation);
  for (const PendingUse* near : pending_.near(allocation, range)) {
    const PendingUse& entry = *near;
    if (!entry.is_watched || !(entry.use.is_write || access.is_write)) continue;
    const auto bytes = overlap(entry.use, range);
    if (!bytes) continue;
    const bool is_flag =
        entry.use.reaches_host || (entry.use.is_strong && entry.by->has_fences && entry.by->work->may_signal_host);
    if (is_flag && sink_.exempts(gap_at(GapReason::flag_to_host, *entry.by))) return published_by(*entry.by);
    const std::shared_ptr<const Occurrence> culprit = entry.by;
    if (order_.is_pending(entry.oldest)) {
      sink_.report(race_with_host({entry.use, *entry.by}, access, *bytes));
    } else {
      sink_.note(gap_at(GapReason::merged_stream_uses, *entry.by));
    }
    // One finding for the missing wait, rather than one for each element and each earlier use.
    for (PendingUse* other : pending_.near(allocation, everything))
      other->is_watched &= !culprit->clock.includes(other->by->stamp);
    renew_watches(allocation);
    break;
  }
  return {};
}

}  // namespace warpgrind::checks
