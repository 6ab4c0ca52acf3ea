// Finds accesses by two streams, or by a stream and the host, that nothing orders.
//
// Work runs at once, but what it touched is kept until the host has waited for it. Later work is compared with that by
// vector clock, and host-visible bytes are watched, so that the host's own accesses are compared too.
//
// Two kernels of which one reads atomically what the other wrote atomically may be passing a flag, and count as
// ordered. So does the host once it reads such bytes of a kernel that can signal it. Only the latest uses of each
// allocation are kept: a race with an older one is missed.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "finding/finding.h"
#include "host/events.h"
#include "model/work.h"

namespace warpgrind::checks {

class StreamRaceCheck {
 public:
  StreamRaceCheck(FindingSink& sink, const StreamOrder& order) : sink_(sink), order_(order) {}

  void on_finished(const std::shared_ptr<const Occurrence>& occurrence, std::span<const MemoryUse> uses);
  // Gives the work that the host thereby learns to be finished.
  Clock on_host_access(Allocation& allocation, const host::Access& access);
  void on_host_waited();
  // Adds the work that `clock` turned out to come after, by way of flags.
  Clock with_signalled(Clock clock) const;
  void on_free(const Allocation& allocation) { pending_.erase(&allocation); }

 private:
  struct Entry {
    MemoryUse use;
    std::shared_ptr<const Occurrence> by;
    bool host_may_race = false;
  };
  // All the flags that a timeline has seen are dated to the first, which errs towards order.
  struct Signal {
    Stamp receiver;
    Clock senders;
  };
  using Entries = std::vector<Entry>;

  bool find_race(const Entry& later, const Clock& also_after);
  void remember(Entry entry);
  void report(const Entry& earlier, const Entry& later, ByteRange bytes);
  void report(const Entry& earlier, const host::Access& access, ByteRange bytes);

  FindingSink& sink_;
  const StreamOrder& order_;
  std::unordered_map<const Allocation*, Entries> pending_;
  std::unordered_map<uint64_t, Signal> signals_;  // By the timeline that received them.
};

// The uses that a launch made, from its footprints.
std::vector<MemoryUse> uses_of(std::vector<Footprint> footprints);

}  // namespace warpgrind::checks
