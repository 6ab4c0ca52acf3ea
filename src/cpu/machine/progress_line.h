#pragma once

#include <chrono>
#include <cstdint>

#include "model/launch.h"

namespace warpgrind::cpu {

// One line on the terminal that tells how far a long launch has come. For one thread at a time.
class ProgressLine {
 public:
  ProgressLine(const Launch& launch, bool enabled);

  void show(uint64_t blocks_done);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  const Launch& launch_;
  bool enabled_;
  bool shown_ = false;
  Clock::time_point started_;
  Clock::time_point next_update_;
};

}  // namespace warpgrind::cpu
