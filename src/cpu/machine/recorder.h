// Notes what one block does, for a script (`script.h`).
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/machine/counters.h"
#include "cpu/machine/script.h"
#include "cpu/machine/step_observer.h"

namespace warpgrind::cpu {

struct RecordedStep {
  enum class Kind : uint8_t {
    computation,
    effect,   // To be run as it is, whether its results are used or not.
    guard,    // A branch that depends on the block's index.
    fork,     // A branch that depends on data, with all ops up to where its paths meet.
    shared,   // A load or store whose addresses are the same in every block.
    barrier,  // It has no op and no lanes.
  };

  const Op* op = nullptr;
  Kind kind = Kind::barrier;
  uint8_t warp = 0;
  LaneMask lanes = 0;
  LaneMask live = 0;
  // The lanes in which a guard held, how many ops a fork has, or the index of a shared access in `Script::places`.
  uint32_t detail = 0;
};

struct Recording {
  std::vector<RecordedStep> steps;
  std::deque<SharedPlaces> places;
  Counters counters;
  uint64_t interpreted_ops = 0;
  bool is_repeatable = true;
};

// Whether the launch has nothing that rules out a script before it runs.
bool may_be_recorded(const Block& block);
std::unique_ptr<StepObserver> make_recorder(Block& block, Recording& recording);
// Null where a script would save too little.
std::unique_ptr<Script> make_script(Recording recording, Block& block);

}  // namespace warpgrind::cpu
