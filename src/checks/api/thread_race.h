// Finds work from two host threads that touches the same bytes, in an order that nothing on the host was seen to fix.
//
// A stream, or a wait by any thread, puts such work in some order, and that satisfies `StreamRaceCheck`. Which order it
// is was luck, unless the threads pass an atomic flag, which cannot be seen. Hence these findings are warnings.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "finding/finding.h"
#include "model/work.h"

namespace warpgrind::checks {

class ThreadRaceCheck {
 public:
  explicit ThreadRaceCheck(FindingSink& sink) : sink_(sink) {}

  void on_finished(const std::shared_ptr<const Occurrence>& occurrence, std::span<const MemoryUse> uses);
  void on_free(const Allocation& allocation) { latest_.erase(&allocation); }

 private:
  struct Entry {
    MemoryUse use;
    std::shared_ptr<const Occurrence> by;
    bool updates = false;  // The same work both reads and writes the buffer.
  };

  bool compare(const Entry& earlier, const Entry& later);

  FindingSink& sink_;
  std::unordered_map<const Allocation*, std::vector<Entry>> latest_;
};

}  // namespace warpgrind::checks
