// What is ordered before what, among the work in streams and the host, by vector clocks.
//
// A timeline is a sequence of work that runs in order: a stream, or a chain of nodes in a graph. The host's threads
// count as one party here: what one of them has waited for, all have. `Issuer` tells them apart.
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
class Clock {
 public:
  bool includes(Stamp stamp) const;
  void add(Stamp stamp);
  void add(const Clock& other);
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
  Stamp issue(uint64_t timeline, Clock& clock);
  // Gives whether that is news.
  bool host_waited_for(const Clock& clock);
  // False once the host has waited for it, and with that everything issued since.
  bool is_pending(Stamp stamp) const;
  // Keeps a clock short by dropping what the host has waited for.
  void prune(Clock& clock) const;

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
