#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "finding/gap.h"
#include "memory/place.h"

namespace warpgrind {

// The gaps of one launch, which may arise millions of times. For one thread at a time.
class GapCounts {
 public:
  void add(GapReason reason, const Site* site, uint64_t count = 1) { counts_[{reason, site}] += count; }
  bool empty() const { return counts_.empty(); }
  // Leaves `other` empty.
  void absorb(GapCounts& other) {
    for (const auto& [key, count] : other.take()) counts_[key] += count;
  }
  std::map<std::pair<GapReason, const Site*>, uint64_t> take() { return std::exchange(counts_, {}); }

 private:
  std::map<std::pair<GapReason, const Site*>, uint64_t> counts_;
};

}  // namespace warpgrind
