#include "checks/api/stream_race.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "checks/api/uses.h"
#include "checks/wording.h"
#include "host/shadow.h"

namespace warpgrind::checks {
namespace {

// Beyond these, the oldest uses of an allocation are merged. One with gaps may take a bit per byte of it.
constexpr size_t most_uses = 256;
constexpr size_t most_uses_with_gaps = 16;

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

// What whoever sees a flag of this work may count on.
StreamClock published_by(const Occurrence& sender) {
  if (sender.has_fences || !sender.work->launch) return sender.clock;
  StreamClock clock;
  for (const Stamp stamp : sender.clock.stamps())
    clock.add({stamp.timeline, stamp.serial - (stamp.timeline == sender.stamp.timeline ? 1 : 0)});
  return clock;
}

Gap gap_at(GapReason reason, const Occurrence& occurrence) { return {reason, stack_of(occurrence.work->call.stack)}; }

}  // namespace

void StreamRaceCheck::find_flags(const Occurrence& occurrence, const MemoryUse& use) {
  const auto entries =
      use.is_strong && sink_.allows_exemptions() ? pending_.find(use.allocation.get()) : pending_.end();
  if (entries == pending_.end()) return;
  for (const Entry& entry : entries->second) {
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
  for (size_t known = 0; known != clock.stamps().size();) {
    known = clock.stamps().size();
    for (const auto& [timeline, signal] : signals_) {
      if (clock.includes(signal.receiver)) clock.add(signal.senders);
    }
  }
  return clock;
}

bool StreamRaceCheck::has_pending_use(const StreamClock& clock, const StreamClock& except) const {
  return std::ranges::any_of(pending_, [&](const auto& entries) {
    return std::ranges::any_of(entries.second, [&](const Entry& entry) {
      return clock.includes(entry.by->stamp) && !except.includes(entry.by->stamp);
    });
  });
}

bool StreamRaceCheck::find_race(const Entry& later, const StreamClock& also_after) {
  const auto entries = pending_.find(later.use.allocation.get());
  if (entries == pending_.end()) return false;
  for (const Entry& earlier : entries->second | std::views::reverse) {
    if (!conflict(earlier.use, later.use) || later.by->clock.includes(earlier.by->stamp)) continue;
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

// Takes the two oldest that are alike, if there are any.
void StreamRaceCheck::merge_two(Entries& entries, bool with_gaps) {
  std::map<std::tuple<uint64_t, bool, bool, bool>, Entries::iterator> first_alike;
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    if (with_gaps && !entry->use.bytes) continue;
    const auto [first, is_new] = first_alike.try_emplace(
        {entry->by->stamp.timeline, entry->use.is_write, entry->use.is_strong, entry->host_may_race}, entry);
    if (is_new) continue;
    entry->use = united(first->second->use, entry->use);
    entry->oldest = first->second->oldest;
    entries.erase(first->second);
    return;
  }
}

void StreamRaceCheck::remember(Entry entry) {
  Entries& entries = pending_[entry.use.allocation.get()];
  std::erase_if(entries, [&](const Entry& earlier) {
    return entry.by->clock.includes(earlier.by->stamp) && supersedes(entry.use, earlier.use);
  });
  const auto has_gaps = [](const Entry& earlier) { return earlier.use.bytes != nullptr; };
  if (has_gaps(entry) && static_cast<size_t>(std::ranges::count_if(entries, has_gaps)) >= most_uses_with_gaps)
    merge_two(entries, true);
  if (entries.size() >= most_uses) merge_two(entries, false);
  if (entry.host_may_race) watch(entry.use);
  entries.push_back(std::move(entry));
}

void StreamRaceCheck::renew_watches(const Allocation& allocation) const {
  host::end_watch(allocation.base, allocation.size, host::Watch::pending_accesses);
  const auto entries = pending_.find(&allocation);
  if (entries == pending_.end()) return;
  for (const Entry& entry : entries->second) {
    if (entry.host_may_race) watch(entry.use);
  }
}

std::vector<FinishedUse> StreamRaceCheck::on_host_waited() {
  std::vector<FinishedUse> finished;
  for (auto& [timeline, signal] : signals_) order_.prune(signal.senders);
  std::erase_if(signals_, [](const auto& signal) { return signal.second.senders.stamps().empty(); });
  for (auto next = pending_.begin(); next != pending_.end();) {
    Entries& entries = next->second;
    bool ended_watch = false;
    std::erase_if(entries, [&](const Entry& entry) {
      if (order_.is_pending(entry.by->stamp)) return false;
      if (entry.host_may_race) end_watch(entry.use);
      if (entry.host_may_race) finished.push_back({entry.use, entry.by});
      ended_watch |= entry.host_may_race;
      return true;
    });
    for (const Entry& entry : entries) {
      if (ended_watch && entry.host_may_race) watch(entry.use);
    }
    next = entries.empty() ? pending_.erase(next) : std::next(next);
  }
  return finished;
}

void StreamRaceCheck::on_destroyed(const Allocation& allocation, const ApiCall& call) {
  const auto entries = pending_.extract(&allocation);
  if (!entries) return;
  const auto user = std::ranges::find_if(entries.mapped() | std::views::reverse,
                                         [](const Entry& entry) { return !allocates(*entry.by); });
  if (user != entries.mapped().rend()) sink_.report(race_with_destruction({user->use, *user->by}, call));
}

StreamClock StreamRaceCheck::on_host_access(Allocation& allocation, const host::Access& access) {
  const uint64_t offset = access.address - allocation.base;
  const ByteRange range{offset, offset + (access.is_exact() ? access.size : 1)};
  const auto entries = pending_.find(&allocation);
  if (entries == pending_.end()) {
    renew_watches(allocation);
    return {};
  }
  for (Entry& entry : entries->second | std::views::reverse) {
    if (!entry.host_may_race || !(entry.use.is_write || access.is_write)) continue;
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
    for (Entry& other : entries->second) other.host_may_race &= !culprit->clock.includes(other.by->stamp);
    renew_watches(allocation);
    break;
  }
  return {};
}

}  // namespace warpgrind::checks
