// A cheap test that the accesses to one shared object between two barriers are free of races. It knows only program
// order and barriers of whole warps, and errs towards suspicion.
#pragma once

#include <cstdint>
#include <vector>

#include "race/comparison.h"

namespace warpgrind::race {

class QuickLook {
 public:
  // How an access counts. Updates are atomics of one size, which cannot race with one another.
  enum class Use : uint8_t { read, update, write };

  // For accesses of at least `narrowest` bytes with stamps from `first` to `last`. False where those are too many.
  bool begin(uint64_t object_size, uint32_t narrowest, bool has_updates, Timestamp first, Timestamp last);
  // False where the access may race with one that has been shown since `begin`.
  bool clears(const WarpAccess& access, Use use, AccessTime time);

 private:
  // By element, its last user: a tick, then six bits each for the warp and the lane. Ticks only grow, so what earlier
  // epochs left need not be cleared.
  std::vector<int32_t> writers_;
  std::vector<int32_t> readers_;
  std::vector<int32_t> updaters_;
  bool has_updates_ = false;
  uint32_t element_shift_ = 0;
  Timestamp first_stamp_ = 0;
  uint32_t first_tick_ = 0;
  uint32_t next_tick_ = 1;
};

}  // namespace warpgrind::race
