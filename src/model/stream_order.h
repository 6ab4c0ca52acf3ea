// Says which work in streams is ordered before which, and what the host has waited for.
//
// Model. A timeline is a sequence of work that runs in order: a stream, or a chain of nodes in a graph. Each piece of
// work has a stamp, and a vector clock of all the work that must finish before it starts. Waiting for an event, or the
// implicit waits of the default stream, join clocks. Two pieces may overlap on a GPU exactly when neither's clock
// includes the other's stamp. Work stays pending until the host has waited for it.
//
// Source. The rules are those of the CUDA Programming Guide, "Asynchronous Concurrent Execution". The clocks are those
// of Fidge and Mattern (1988).
//
// What it can miss. The host's threads count as one party here: what one of them has waited for, all have.
// `checks/api/thread_race.h` tells them apart. Order that kernels keep through flags in memory is not in the clocks,
// and `checks/api/stream_race.h` estimates it.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace warpgrind {

// One piece of work. Serial numbers are unique in the process and grow along a timeline.
struct Stamp {
  uint64_t timeline = 0;
  uint64_t serial = 0;
};

// A set of work that holds, with each piece, everything before it on its timeline.
class StreamClock {
 public:
  bool includes(Stamp stamp) const;
  void add(Stamp stamp);
  void add(const StreamClock& other);
  // The last piece on each timeline.
  const std::vector<Stamp>& stamps() const { return stamps_; }

 private:
  friend class StreamOrder;
  std::vector<Stamp> stamps_;  // Sorted by timeline.
};

class StreamOrder {
 public:
  uint64_t new_timeline() { return ++timelines_; }
  // Stamps new work that comes after `clock`, and adds it to that.
  Stamp issue(uint64_t timeline, StreamClock& clock);
  // Gives whether that is news.
  bool host_waited_for(const StreamClock& clock);
  // False once the host has waited for it, and with that everything issued since.
  bool is_pending(Stamp stamp) const;
  // Keeps a clock short by dropping what the host has waited for.
  void prune(StreamClock& clock) const;

 private:
  struct Progress {
    uint64_t issued = 0;
    uint64_t waited_for = 0;
  };

  uint64_t timelines_ = 0;
  uint64_t serials_ = 0;
  std::unordered_map<uint64_t, Progress> with_pending_work_;
};

}  // namespace warpgrind
