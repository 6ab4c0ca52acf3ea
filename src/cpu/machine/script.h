// Runs a block by repeating what an earlier block of the launch did.
//
// Model. In most kernels every block takes the same paths and touches the same bytes of shared memory; only the data
// differ. One block is recorded while it runs with every check (`recorder.h`). If it was faultless, then a block that
// takes the same paths has the same shared accesses, which are therefore in bounds, free of races, and read only what
// the block has written. Such a block needs only the ops that move data, in the recorded order: no branches, no
// scheduling and no checks on shared memory. Its accesses to global and local memory are checked as ever, and unset
// bits travel as ever.
//
// Whether a block takes the same paths is settled before it starts, by a rehearsal of the branches that depend on its
// index. A branch that depends on data is copied into the script with both its arms, which may not loop, synchronise or
// touch shared memory. A kernel that needs more than that is always interpreted, and so is its plain twin in the tests.
//
// Source. Recording a path and guarding it is the method of tracing compilers, such as Dynamo (Bala and others, PLDI
// 2000). Since all guards come first, a script is never left halfway.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "cpu/machine/counters.h"
#include "cpu/machine/handlers.h"

namespace warpgrind::cpu {

class Block;

// The bytes of shared memory that one recorded access touched. `Op::immediate` of its stand-in points here.
struct SharedPlaces {
  std::byte* data = nullptr;
  uint32_t object = 0;
  bool has_room = false;  // They are evenly spaced, and the lanes that are left out would lie inside the object too.
  MeasuredAccess access;
};

// Ops for all warps of a block, to be run in order.
struct OpSequence {
  struct Stretch {
    uint32_t end = 0;  // In `ops`. It starts where the one before ends.
    uint32_t warp = 0;
    LaneMask lanes = 0;  // None for a barrier of the whole block.
    LaneMask live = 0;
  };

  // False where a guard has failed or the launch has ended.
  bool play(Block& block) const;

  std::vector<Op> ops;
  std::vector<Stretch> stretches;
};

// For the one `Block` that recorded it.
struct Script {
  OpSequence rehearsal;  // It changes nothing but registers.
  OpSequence performance;
  Counters counters;  // What is the same in each block, and so has no op here.
  std::deque<SharedPlaces> places;
};

// The plain twins of the handlers that only scripts have. A guard fails unless its input holds in exactly those active
// lanes that `Op::immediate` has.
const Op* run_plain_guard(const Op* op, Registers& registers);
const Op* run_plain_recorded_access(const Op* op, Registers& registers);

}  // namespace warpgrind::cpu
