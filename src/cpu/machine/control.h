// The handlers that move a warp through its code: branches, loops, calls, and the ways in which a launch ends.
#pragma once

#include <bit>
#include <cstdint>

#include "cpu/machine/warp.h"

namespace warpgrind::cpu {

// What a warp may spend on backward jumps before it considers giving way.
inline constexpr int32_t loop_budget = 1 << 16;
// A sample's work is counted whenever a budget is spent.
inline constexpr int32_t loop_budget_of_sample = 1 << 12;
inline constexpr int32_t turns_for_starting_a_warp = 16;

// In `Op::immediate` of a jump or branch, counted in ops from it.
struct Destinations {
  int32_t taken = 0;
  int32_t otherwise = 0;

  uint64_t packed() const { return std::bit_cast<uint64_t>(*this); }
  static Destinations of(const Op* op) { return std::bit_cast<Destinations>(op->immediate); }
};

// The rest of a branch, once its predicate is known as a mask.
inline const Op* follow_branch(const Op* op, Warp& warp, LaneMask holds) {
  const Destinations to = Destinations::of(op);
  const LaneMask takers = holds & warp.active;
  if (takers == warp.active) return op + to.taken;
  return takers == 0 ? op + to.otherwise : warp.diverge(op + to.taken, takers, op + to.otherwise);
}

const Op* run_plain_branch(const Op* op, Registers& registers);
const Op* run_jump(const Op* op, Registers& registers);
const Op* run_loop_end(const Op* op, Registers& registers);
const Op* run_polling_loop_end(const Op* op, Registers& registers);
const Op* run_call(const Op* op, Registers& registers);
const Op* run_indirect_call(const Op* op, Registers& registers);
const Op* run_return(const Op* op, Registers& registers);
const Op* run_exit(const Op* op, Registers& registers);
const Op* run_fresh(const Op* op, Registers& registers);

// Its result is undefined, with the origin in `Op::immediate`.
const Op* run_make_undefined(const Op* op, Registers& registers);
inline const Op* run_nothing(const Op* op, Registers& /*registers*/) { return op + 1; }
// Reports `OpNotes::inner_index` where its input is not below `Op::immediate`.
const Op* run_inner_index_check(const Op* op, Registers& registers);
// Reports `OpNotes::text` as unsupported, and ends the launch.
const Op* run_not_modelled(const Op* op, Registers& registers);

// Reports `fault` where the stack outgrows its limit with this step. False where that has ended the launch.
bool may_grow_stack(const Op* op, Warp& warp, uint64_t from, uint64_t to, StackOverflow fault);
// Reports a fault of the active lanes after which the launch cannot go on.
const Op* end_launch(const Op* op, Warp& warp, decltype(Fault::what) what, LaunchResult::Ending ending);

}  // namespace warpgrind::cpu
