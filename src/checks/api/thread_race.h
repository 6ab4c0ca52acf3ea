// Finds work from two host threads that touches the same bytes, in an order that nothing on the host was seen to fix.
//
// A stream, or a wait by any thread, puts such work in some order, and that satisfies `StreamRaceCheck`. Which order it
// is was luck, unless the threads pass an atomic flag, which cannot be seen. Hence these findings are warnings.
//
// The same goes for a thread that reads or writes pinned memory on the strength of another thread's wait. Only the
// first host access to a buffer after such a wait is judged, so that the rest run at full speed.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "checks/api/uses.h"
#include "finding/finding.h"
#include "model/work.h"

namespace warpgrind::checks {

class ThreadRaceCheck {
 public:
  explicit ThreadRaceCheck(FindingSink& sink) : sink_(sink) {}

  void on_finished(const std::shared_ptr<const Occurrence>& occurrence, std::span<const MemoryUse> uses);
  // A thread has waited for something, and by that the host has learned of `finished`.
  void on_wait(const Issuer& waiter, std::span<const FinishedUse> finished);
  // The host has learned of work in a way that all its threads may share.
  void forget_waits() { awaited_.clear(); }
  // True where the allocation's watches are to be renewed.
  bool on_host_access(const Allocation& allocation, const host::Access& access);
  void on_free(const Allocation& allocation) {
    latest_.erase(&allocation);
    awaited_.erase(&allocation);
  }

 private:
  struct Entry {
    MemoryUse use;
    std::shared_ptr<const Occurrence> by;
    bool updates = false;  // The same work both reads and writes the buffer.
  };

  // The uses of one allocation that the latest wait for any of them ended.
  struct Awaited {
    std::vector<FinishedUse> uses;
    std::vector<Stamp> waits;  // Each thread's first since then, for whatever work.
  };

  bool compare(const Entry& earlier, const Entry& later);

  FindingSink& sink_;
  std::unordered_map<const Allocation*, std::vector<Entry>> latest_;
  std::unordered_map<const Allocation*, Awaited> awaited_;
};

}  // namespace warpgrind::checks
