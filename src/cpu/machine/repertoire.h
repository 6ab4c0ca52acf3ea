#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cpu/machine/recorder.h"

namespace warpgrind::cpu {

// The scripts of one `Block`, and when to record another. Blocks at the edges of a grid need their own.
class Repertoire {
 public:
  // For a block whose registers are set up. Null where it must be interpreted.
  const Script* choose(Block& block);
  // For a block that is about to be interpreted. Null unless this one is worth recording.
  std::unique_ptr<StepObserver> begin_recording(Block& block);
  bool is_recording() const { return recording_.has_value(); }
  // `is_faultless` is false where some check wants to see a block like this one again.
  void end_recording(Block& block, bool is_faultless);

 private:
  std::vector<std::unique_ptr<Script>> scripts_;  // The last to fit comes first.
  std::optional<Recording> recording_;
  uint64_t interpreted_ = 0;
};

}  // namespace warpgrind::cpu
