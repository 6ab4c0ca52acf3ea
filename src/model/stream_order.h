// Says which work in streams is ordered before which, and what the host has waited for.
//
// Model. A timeline is a sequence of work that runs in order: a stream, or a chain of nodes in a graph. Each piece of
// work has a stamp, and a vector clock of all the work that must finish before it starts. Waiting for an event, or the
// implicit waits of the default stream, join clocks. Two pieces may overlap on a GPU exactly when neither's clock
// includes the other's stamp. Work stays pending until the host has waited for it.
//
// Source. The rules are those of the CUDA Programming Guide, "Asynchronous Concurrent Execution". The clocks are those
// of Fidge and Mattern (1988), kept as the mergeable integer maps of Okasaki and Gill (1998).
//
// What it can miss. The host's threads count as one party here: what one of them has waited for, all have.
// `checks/api/thread_race.h` tells them apart. Order that kernels keep through flags in memory is not in the clocks,
// and `checks/api/stream_race.h` estimates it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

namespace warpgrind {

// One piece of work. Serial numbers are unique in the process and grow along a timeline.
struct Stamp {
  uint64_t timeline = 0;
  uint64_t serial = 0;
};

// A set of work that holds, with each piece, everything before it on its timeline. It may drop what the host has waited
// for. Copies share their parts, so joining two clocks costs as much as they differ, however many timelines they know.
class StreamClock {
 public:
  bool empty() const { return root_ == nullptr; }
  // Of the last piece on the timeline, or 0.
  uint64_t serial_on(uint64_t timeline) const;
  bool includes(Stamp stamp) const { return stamp.serial != 0 && serial_on(stamp.timeline) >= stamp.serial; }
  void add(Stamp stamp);
  void add(const StreamClock& other);
  // Tries the last piece on each timeline, and may skip those that the host has waited for.
  bool any_of(const std::function<bool(Stamp)>& test) const;

  struct Node;

 private:
  friend class StreamOrder;
  std::shared_ptr<const Node> root_;
};

class StreamOrder {
 public:
  uint64_t new_timeline() { return ++timelines_; }
  // Stamps new work that comes after `clock`, and adds it to that.
  Stamp issue(uint64_t timeline, StreamClock& clock);
  // Gives the pieces of which that is news.
  std::vector<Stamp> host_waited_for(const StreamClock& clock);
  // False once the host has waited for it, and with that everything issued since.
  bool is_pending(Stamp stamp) const;
  bool has_pending(const StreamClock& clock) const;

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
