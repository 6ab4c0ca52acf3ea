#include "checks/api/stream_race.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "checks/api/operand.h"
#include "checks/wording.h"
#include "host/shadow.h"

namespace warpgrind::checks {
namespace {

constexpr size_t most_uses = 256;
// A use with gaps may take a bit per byte of the allocation.
constexpr size_t most_uses_with_gaps = 16;

std::optional<ByteRange> overlap(const MemoryUse& use, ByteRange range) {
  const ByteRange common{std::max(use.extent.begin, range.begin), std::min(use.extent.end, range.end)};
  if (common.begin >= common.end) return std::nullopt;
  return use.bytes ? use.bytes->first_overlap(common) : common;
}

std::optional<ByteRange> overlap(const MemoryUse& a, const MemoryUse& b) {
  if (!b.bytes) return overlap(a, b.extent);
  if (!a.bytes) return overlap(b, a.extent);
  if (a.extent.end <= b.extent.begin || b.extent.end <= a.extent.begin) return std::nullopt;
  return a.bytes->first_overlap(*b.bytes);
}

// Whether whatever races with `earlier` also races with `later`, which is ordered after it.
bool supersedes(const MemoryUse& later, const MemoryUse& earlier) {
  const bool as_strict = (later.is_write && !later.is_strong) ||
                         (later.is_write == earlier.is_write && later.is_strong == earlier.is_strong);
  return as_strict && !later.bytes && later.extent.begin <= earlier.extent.begin &&
         later.extent.end >= earlier.extent.end;
}

void watch(const MemoryUse& use) {
  host::watch(use.allocation->base + use.extent.begin, use.extent.size(),
              use.is_write ? host::Watch::pending_accesses : host::Watch::pending_writes);
}

void end_watch(const MemoryUse& use) {
  host::end_watch(use.allocation->base + use.extent.begin, use.extent.size(), host::Watch::pending_accesses);
}

std::string name_of(const Occurrence& occurrence) {
  const Work& work = *occurrence.work;
  return work.launch ? fmt::format("kernel `{}`", work.launch->kernel->name) : fmt::format("`{}`", work.call.name);
}

std::string_view stream_of(const Occurrence& occurrence) {
  if (occurrence.graph_launch != 0) return "a graph";
  switch (occurrence.stream->kind) {
    case StreamFacts::Kind::legacy: return "the default stream";
    case StreamFacts::Kind::per_thread: return "a per-thread default stream";
    case StreamFacts::Kind::blocking: return "a stream of its own";
    case StreamFacts::Kind::non_blocking: return "a non-blocking stream";
  }
  return "a stream";
}

std::string_view verb_of(const MemoryUse& use, const Occurrence& occurrence) {
  const std::string_view call = occurrence.work->call.name;
  if (call.find("Free") != std::string_view::npos) return "frees";
  if (call.find("Malloc") != std::string_view::npos) return "allocates";
  return reads_or_writes(use.is_write);
}

Related place_of(const MemoryUse& use, const Occurrence& occurrence) {
  return {fmt::format("{} {} it here, in {}", name_of(occurrence), verb_of(use, occurrence), stream_of(occurrence)),
          use.site != nullptr ? stack_of(use.site) : stack_of(occurrence.work->call.stack)};
}

void add_launch_place(const MemoryUse& use, const Occurrence& occurrence, Finding& finding) {
  const Work& work = *occurrence.work;
  if (use.site == nullptr || !work.launch) return;
  finding.related.push_back(
      {fmt::format("`{}` is launched here", launch_text(*work.launch)), stack_of(work.call.stack)});
}

std::string help_for(const Occurrence& earlier, const Occurrence& later) {
  if (earlier.graph_launch != 0 && earlier.graph_launch == later.graph_launch) {
    return "make the one node depend on the other";
  }
  const auto is = [](const Occurrence& one, StreamFacts::Kind kind) { return one.stream->kind == kind; };
  const bool ignores_default = (is(earlier, StreamFacts::Kind::legacy) && is(later, StreamFacts::Kind::non_blocking)) ||
                               (is(later, StreamFacts::Kind::legacy) && is(earlier, StreamFacts::Kind::non_blocking));
  return fmt::format(
      "{}put both in one stream, or record an event after {} and make the other stream wait for it with "
      "`cudaStreamWaitEvent`",
      ignores_default ? "a non-blocking stream and the default stream do not wait for each other: " : "",
      name_of(earlier));
}

}  // namespace

std::vector<MemoryUse> uses_of(std::vector<Footprint> footprints) {
  std::vector<MemoryUse> uses;
  for (Footprint& footprint : footprints) {
    const auto add = [&](Footprint::Use& touched, bool is_write, bool is_strong) {
      const std::optional<ByteRange> first = touched.bytes.first_overlap(ByteRange{0, UINT64_MAX});
      if (!first) return;
      MemoryUse use{footprint.allocation, {first->begin, touched.bytes.end()}, nullptr, is_write, is_strong,
                    touched.site};
      if (use.extent != *first) use.bytes = std::make_shared<ByteSet>(std::move(touched.bytes));
      uses.push_back(std::move(use));
    };
    add(footprint.reads, false, false);
    add(footprint.strong_reads, false, true);
    add(footprint.strong_writes, true, true);
    add(footprint.writes, true, false);
  }
  return uses;
}

void StreamRaceCheck::on_finished(const std::shared_ptr<const Occurrence>& occurrence,
                                  std::span<const MemoryUse> uses) {
  if (uses.empty() || !sink_.wants(Kind::stream_race)) return;
  for (const MemoryUse& use : uses) {
    const auto entries = use.is_strong ? pending_.find(use.allocation.get()) : pending_.end();
    if (entries == pending_.end()) continue;
    for (const Entry& entry : entries->second) {
      // Even a copy may set the flag, for a kernel that had to wait for it.
      const bool overtook = entry.use.is_write && entry.by->stamp.serial > occurrence->stamp.serial;
      const bool may_pass_flag = overtook || (entry.use.is_strong && (entry.use.is_write || use.is_write));
      if (!may_pass_flag || occurrence->clock.includes(entry.by->stamp) || !overlap(entry.use, use)) continue;
      const Stamp receiver = occurrence->stamp;
      signals_.try_emplace(receiver.timeline, Signal{receiver}).first->second.senders.add(entry.by->clock);
    }
  }
  const Clock signalled = signals_.empty() ? Clock() : with_signalled(occurrence->clock);
  // One finding an allocation is enough, and writes come last.
  const Allocation* raced = nullptr;
  for (const MemoryUse& use : uses | std::views::reverse) {
    if (use.allocation.get() != raced && find_race({use, occurrence}, signalled)) raced = use.allocation.get();
  }
  if (!order_.is_pending(occurrence->stamp)) return;
  for (const MemoryUse& use : uses) {
    if (use.allocation->freed) continue;
    const bool polls = use.is_strong && !use.is_write;
    remember({use, occurrence, is_host_visible(use.allocation->kind) && !polls && !occurrence->talked_to_host});
  }
}

Clock StreamRaceCheck::with_signalled(Clock clock) const {
  for (size_t known = 0; known != clock.stamps().size();) {
    known = clock.stamps().size();
    for (const auto& [timeline, signal] : signals_) {
      if (clock.includes(signal.receiver)) clock.add(signal.senders);
    }
  }
  return clock;
}

bool StreamRaceCheck::find_race(const Entry& later, const Clock& also_after) {
  const auto entries = pending_.find(later.use.allocation.get());
  if (entries == pending_.end()) return false;
  for (const Entry& earlier : entries->second | std::views::reverse) {
    if (!(earlier.use.is_write || later.use.is_write) || (earlier.use.is_strong && later.use.is_strong)) continue;
    if (later.by->clock.includes(earlier.by->stamp) || also_after.includes(earlier.by->stamp)) continue;
    if (const auto bytes = overlap(earlier.use, later.use)) {
      report(earlier, later, *bytes);
      return true;
    }
  }
  return false;
}

void StreamRaceCheck::remember(Entry entry) {
  Entries& entries = pending_[entry.use.allocation.get()];
  std::erase_if(entries, [&](const Entry& earlier) {
    return entry.by->clock.includes(earlier.by->stamp) && supersedes(entry.use, earlier.use);
  });
  const auto has_gaps = [](const Entry& earlier) { return earlier.use.bytes != nullptr; };
  if (has_gaps(entry) && static_cast<size_t>(std::ranges::count_if(entries, has_gaps)) >= most_uses_with_gaps) {
    entries.erase(std::ranges::find_if(entries, has_gaps));
  }
  if (entries.size() >= most_uses) entries.erase(entries.begin());
  if (entry.host_may_race) watch(entry.use);
  entries.push_back(std::move(entry));
}

void StreamRaceCheck::on_host_waited() {
  for (auto& [timeline, signal] : signals_) order_.prune(signal.senders);
  std::erase_if(signals_, [](const auto& signal) { return signal.second.senders.stamps().empty(); });
  for (auto next = pending_.begin(); next != pending_.end();) {
    Entries& entries = next->second;
    bool ended_watch = false;
    std::erase_if(entries, [&](const Entry& entry) {
      if (order_.is_pending(entry.by->stamp)) return false;
      if (entry.host_may_race) end_watch(entry.use);
      ended_watch |= entry.host_may_race;
      return true;
    });
    for (const Entry& entry : entries) {
      if (ended_watch && entry.host_may_race) watch(entry.use);
    }
    next = entries.empty() ? pending_.erase(next) : std::next(next);
  }
}

Clock StreamRaceCheck::on_host_access(Allocation& allocation, const host::Access& access) {
  const uint64_t offset = access.address - allocation.base;
  const ByteRange range{offset, offset + (access.is_exact() ? access.size : 1)};
  const auto entries = pending_.find(&allocation);
  if (entries == pending_.end()) {
    host::end_watch(allocation.base, allocation.size, host::Watch::pending_accesses);
    return {};
  }
  for (Entry& entry : entries->second | std::views::reverse) {
    if (!entry.host_may_race || !(entry.use.is_write || access.is_write)) continue;
    const auto bytes = overlap(entry.use, range);
    if (!bytes) continue;
    if (entry.use.is_strong && entry.by->work->may_signal_host) return entry.by->clock;
    report(entry, access, *bytes);
    // One finding for the missing wait, rather than one for each element and each earlier use.
    const std::shared_ptr<const Occurrence> culprit = entry.by;
    for (Entry& other : entries->second) other.host_may_race &= !culprit->clock.includes(other.by->stamp);
    host::end_watch(allocation.base, allocation.size, host::Watch::pending_accesses);
    for (const Entry& other : entries->second) {
      if (other.host_may_race) watch(other.use);
    }
    break;
  }
  return {};
}

void StreamRaceCheck::report(const Entry& earlier, const Entry& later, ByteRange bytes) {
  Related here = place_of(later.use, *later.by);
  Finding finding{.kind = Kind::stream_race, .label = std::move(here.message), .stack = std::move(here.stack)};
  finding.related.push_back(place_of(earlier.use, *earlier.by));
  const std::string phrase = phrase_for(*later.use.allocation, finding);
  finding.message = fmt::format("{} {} {} while {} may still be {} it", name_of(*later.by),
                                verb_of(later.use, *later.by), phrase, name_of(*earlier.by),
                                verb_of(earlier.use, *earlier.by) == "allocates" ? "allocating"
                                : earlier.use.is_write                           ? "writing"
                                                                                 : "reading");
  add_launch_place(earlier.use, *earlier.by, finding);
  add_launch_place(later.use, *later.by, finding);
  finding.notes.push_back(fmt::format("both touch {}, and nothing orders them", byte_span(bytes.begin, bytes.end)));
  if (const std::string_view call = earlier.by->work->call.name;
      (call.starts_with("cudaMemcpy") || call.starts_with("cudaMemset")) && !call.ends_with("Async")) {
    finding.notes.push_back(fmt::format("`{}` may return before the device has done its work", call));
  }
  finding.help = help_for(*earlier.by, *later.by);
  const auto side = [&](const Entry& entry) {
    return PictureSide{std::string(stream_of(*entry.by)),
                       fmt::format("{} {} {}", name_of(*entry.by), verb_of(entry.use, *entry.by), phrase)};
  };
  finding.picture.order = OrderPicture{side(earlier), side(later), "", "`cudaStreamWaitEvent`"};
  // Where the reader happened to run first, it may have found bytes that nothing had written yet.
  if (later.use.is_write)
    excuse_unwritten_reads(*later.use.allocation, earlier.by->earlier_origins, [](const Site&) { return true; });
  sink_.report(std::move(finding));
}

void StreamRaceCheck::report(const Entry& earlier, const host::Access& access, ByteRange bytes) {
  const std::string_view verb = reads_or_writes(access.is_write);
  Finding finding{.kind = Kind::stream_race, .stack = stack_of(access.stack())};
  finding.related.push_back(place_of(earlier.use, *earlier.by));
  const std::string phrase = phrase_for(*earlier.use.allocation, finding);
  finding.message = fmt::format("host code {} {} while {} may still be {} it", verb, phrase, name_of(*earlier.by),
                                earlier.use.is_write ? "writing" : "reading");
  finding.label = fmt::format("the host {} {} without having waited", verb, byte_span(bytes.begin, bytes.end));
  add_launch_place(earlier.use, *earlier.by, finding);
  const std::string wait =
      earlier.by->stream->kind == StreamFacts::Kind::legacy ? "`cudaDeviceSynchronize()`" : "`cudaStreamSynchronize`";
  finding.help = fmt::format("{} returns before its work is done: call {} before the host touches the buffer",
                             earlier.by->work->launch ? "a launch" : name_of(*earlier.by), wait);
  finding.picture.order =
      OrderPicture{{std::string(stream_of(*earlier.by)),
                    fmt::format("{} {} {}", name_of(*earlier.by), reads_or_writes(earlier.use.is_write), phrase)},
                   {"the host", fmt::format("{} {}", verb, phrase)},
                   "",
                   wait};
  sink_.report(std::move(finding));
}

}  // namespace warpgrind::checks
