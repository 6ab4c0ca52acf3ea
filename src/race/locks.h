// Spin locks whose holders disagree about the fence that follows the taking of the lock.
//
// Happens-before sees only the order in which this run's threads got a lock, and a thread that lacks that fence does no
// harm while it comes first. So each lock remembers which accesses were made under it behind such a fence, and which
// before one. An access of the one sort is unordered with those of the other. Where no holder fences, that is left to
// happens-before: it is a race for plain data, and none for volatile data.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "memory/allocation.h"
#include "model/warp_access.h"
#include "race/clock.h"

namespace warpgrind::race {

struct Actor {
  uint32_t block = 0;
  uint32_t warp = 0;
  uint32_t lane = 0;
};

struct LockHistory {
  // For each thread, its latest stretch of that sort.
  struct Stretches {
    ThreadClock begin;
    ThreadClock end;
  };

  // For block scope, then for any wider one.
  std::array<Stretches, 2> fenced;
  std::array<Stretches, 2> unfenced;
};
using LockHistories = std::unordered_map<Address, LockHistory>;

// The locks that the threads of one block have last tried to take.
class HeldLocks {
 public:
  bool empty() const { return by_thread_.empty(); }
  void clear() { by_thread_.clear(); }

  // `known` is what the thread is ordered after without this lock.
  void on_attempt(const Actor& actor, Address lock, Timestamp now, const LockHistories& histories, ThreadClock known);
  void on_access(uint32_t warp, LaneMask lanes);
  void on_fence(uint32_t warp, LaneMask lanes, Scope scope, Timestamp now);
  void on_unlock(const Actor& actor, Address lock, Timestamp now, LockHistories& histories);

  bool disagree(const Actor& earlier, Timestamp stamp, const Actor& later) const;

 private:
  struct Held {
    Address lock = 0;
    Timestamp taken = 0;
    ThreadClock known;
    LockHistory history;
    std::array<std::optional<Timestamp>, 2> first_fence;
    std::array<bool, 2> accessed_before_fence{};
  };

  std::unordered_map<uint32_t, Held> by_thread_;
};

}  // namespace warpgrind::race
