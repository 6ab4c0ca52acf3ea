// Finds accesses by two streams, or by a stream and the host, that nothing orders.
//
// Work runs at once, but what it touched is kept until the host has waited for it. Later work is compared with that by
// vector clock, and host-visible bytes are watched, so that the host's own accesses are compared too.
//
// A kernel that branches on a flag which other work has set comes after what that work published: all of it if it has
// a fence, and else what came before it. The same goes for the host. Both are counted as exemptions, since nothing
// tells which accesses lie on which side of the flag.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "checks/api/pending_uses.h"
#include "checks/api/uses.h"
#include "finding/finding.h"
#include "host/events.h"
#include "model/work.h"

namespace warpgrind::checks {

class StreamRaceCheck {
 public:
  StreamRaceCheck(FindingSink& sink, const StreamOrder& order) : sink_(sink), order_(order) {}

  // Gives whether it found a race.
  bool on_finished(const std::shared_ptr<const Occurrence>& occurrence, std::span<const MemoryUse> uses);
  // Gives the work that the host thereby learns to be finished.
  StreamClock on_host_access(Allocation& allocation, const host::Access& access);
  // Gives the uses whose bytes were watched until now.
  std::vector<FinishedUse> on_host_waited(std::span<const Stamp> news);
  // Ends every watch on it but those of pending work.
  void renew_watches(const Allocation& allocation);
  // For a call that frees or destroys it without waiting.
  void on_destroyed(const Allocation& allocation, const ApiCall& call);
  void on_free(const Allocation& allocation);

  // Adds the work that `clock` turned out to come after, by way of flags.
  StreamClock with_signalled(StreamClock clock) const;
  // Whether some work in `clock`, and not in `except`, touched memory and has not been waited for.
  bool has_pending_use(const StreamClock& clock, const StreamClock& except) const;

 private:
  // All the flags that a timeline has seen are dated to the first, which errs towards order.
  struct Signal {
    Stamp receiver;
    StreamClock senders;
  };

  void find_flags(const Occurrence& occurrence, const MemoryUse& use);
  bool find_race(const PendingUse& later, const StreamClock& also_after);
  void remember(PendingUse entry);
  void watch_again(const Allocation& allocation, ByteRange extent);

  FindingSink& sink_;
  const StreamOrder& order_;
  PendingUses pending_;
  std::unordered_map<uint64_t, Signal> signals_;  // By the timeline that received them.
};

}  // namespace warpgrind::checks
