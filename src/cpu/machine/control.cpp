#include "cpu/machine/control.h"

#include <algorithm>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"

namespace warpgrind::cpu {
namespace {

using Ending = LaunchResult::Ending;

constexpr int32_t polls_per_budget = 16;

// The driver sizes the stack for any call chain that it can see, so only recursion counts against the limit.
bool enter_routine(const Op* op, Warp& warp, const Routine& routine, LaneMask lanes, size_t first_argument) {
  const Activation& caller = warp.activation();
  bool recursive = false;
  for (const Activation* level = &caller; level != nullptr && !recursive; level = level->caller) {
    recursive = &level->routine == &routine;
  }
  const uint64_t stack_bytes = caller.stack_bytes + (recursive ? routine.stack_bytes : 0);
  if (recursive) {
    const uint64_t limit = warp.block().launch().launch.stack_bytes;
    if (!may_grow_stack(op, warp, caller.stack_bytes, stack_bytes, StackOverflow{caller.depth + 1})) return false;
    const uint64_t largest_frame = routine.stack_bytes + (uint64_t{4} * routine.live_words);
    if (stack_bytes <= limit && caller.depth == limit / largest_frame + 1)
      warp.block().launch().watcher().on_gap(GapReason::stack_frame_size, op->details->site);
  }
  Activation& callee = warp.call(op, routine, lanes);
  callee.stack_bytes = stack_bytes;
  const Registers frame{callee.registers.data()};
  for (size_t i = 0; i + 1 < routine.arguments.size(); ++i) {
    std::copy_n(warp.input<uint64_t>(op->details->input(first_argument + i)), warp_size,
                frame.result<uint64_t>(routine.arguments[i]));
  }
  std::fill_n(frame.result<uint64_t>(routine.arguments.back()), warp_size, addresses::local(callee.first_object));
  return true;
}

const Op* refuse_call(const Op* op, Warp& warp, Address callee) {
  if (addresses::is_function(callee)) {
    return end_launch(op, warp, NotModelled{"a call through a pointer to a function of another module or type"},
                      Ending::unsupported);
  }
  warp.block().launch().note_skipped_access();
  return end_launch(op, warp, BadCall{callee}, Ending::trap);
}

}  // namespace

const Op* run_make_undefined(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const Datum unset{fresh_byte * 0x0101'0101'0101'0101ULL, UnsetBits::whole(static_cast<OriginId>(op->immediate))};
  const RegisterRef result = op->details->operand(0);
  for (const uint32_t lane : EachLane(warp.active)) {
    result.wide ? warp.result<uint64_t>(result.slot)[lane] = unset.value
                : warp.result<uint32_t>(result.slot)[lane] = static_cast<uint32_t>(unset.value);
  }
  warp.set_unset_bits(result, warp.active, unset.unset);
  return op + 1;
}

const Op* run_inner_index_check(const Op* op, Registers& registers) {
  const auto* indices = registers.input<uint32_t>(op->slots[0]);
  const auto extent = static_cast<uint32_t>(op->immediate);
  uint32_t any = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane) any |= indices[lane] >= extent ? 1 : 0;
  if (any == 0) return op + 1;
  Warp& warp = Warp::of(registers);
  for (const uint32_t lane : EachLane(warp.active & ~warp.undefined_lanes(op->slots[0]))) {
    if (indices[lane] < extent) continue;
    // The source may yet show that this is a walk through the whole array, which must not be slowed down.
    if (!warp.block().is_first_fault_at(op)) break;
    BadInnerIndex fault = op->details->notes->inner_index;
    fault.index = static_cast<int32_t>(indices[lane]);
    warp.block().launch().watcher().on_fault({warp.threads(op->details->site, lane_bit(lane)), fault});
  }
  return op + 1;
}

const Op* run_not_modelled(const Op* op, Registers& registers) {
  return end_launch(op, Warp::of(registers), NotModelled{op->details->notes->text}, Ending::unsupported);
}

const Op* end_launch(const Op* op, Warp& warp, decltype(Fault::what) what, Ending ending) {
  warp.block().launch().report({warp.threads(op->details->site, warp.active), std::move(what)});
  warp.block().launch().end(ending);
  return suspended;
}

// The thread goes on, as after any other fault, until no stack that a GPU can give would do.
bool may_grow_stack(const Op* op, Warp& warp, uint64_t from, uint64_t to, StackOverflow fault) {
  constexpr uint64_t largest_stack = 512 << 10;
  constexpr uint64_t patience = 64;
  LaunchState& launch = warp.block().launch();
  const uint64_t limit = launch.launch.stack_bytes;
  if (from <= limit && to > limit) {
    launch.report({warp.threads(op->details->site, warp.active), fault});
    launch.note_skipped_access();
  }
  if (to <= std::max(limit, std::min(largest_stack, patience * limit))) return true;
  launch.end(Ending::stack_overflow);
  return false;
}

const Op* run_plain_branch(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (op->details->choice_length != 0) {
    warp.check_choice(op, op->slots[0]);
  } else {
    warp.check_defined(op, op->slots[0], UndefinedUse::Use::branch);
  }
  LaneMask holds = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane)
    holds |= warp.input<uint32_t>(op->slots[0])[lane] != 0 ? lane_bit(lane) : 0;
  return follow_branch(op, warp, holds);
}

const Op* run_jump(const Op* op, Registers& /*registers*/) { return op + Destinations::of(op).taken; }

const Op* run_loop_end(const Op* op, Registers& registers) {
  return Warp::of(registers).loop_back(op, op + Destinations::of(op).taken, 1);
}

const Op* run_polling_loop_end(const Op* op, Registers& registers) {
  return Warp::of(registers).loop_back(op, op + Destinations::of(op).taken, loop_budget / polls_per_budget);
}

const Op* run_call(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  enter_routine(op, warp, warp.block().launch().program.routines[op->immediate], warp.active, 0);
  return suspended;
}

const Op* run_indirect_call(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaunchState& launch = warp.block().launch();
  if (warp.check_defined(op, op->slots[0], UndefinedUse::Use::address) != 0) {
    launch.end(Ending::trap);
    return suspended;
  }
  const auto* callees = warp.input<Address>(op->slots[0]);
  for (LaneMask left = warp.active; left != 0;) {
    const Address callee = callees[first_lane(left)];
    LaneMask lanes = 0;
    for (const uint32_t lane : EachLane(left)) lanes |= callees[lane] == callee ? lane_bit(lane) : 0;
    left &= ~lanes;
    const auto entry = launch.program.routine_at.find(callee);
    const Routine* routine =
        entry != launch.program.routine_at.end() ? &launch.program.routines[entry->second] : nullptr;
    if (routine == nullptr || routine->arguments.size() != op->details->input_count) {
      warp.active = lanes;
      return refuse_call(op, warp, callee);
    }
    if (!enter_routine(op, warp, *routine, lanes, 1)) break;
  }
  return suspended;
}

const Op* run_return(const Op* /*op*/, Registers& registers) { return Warp::of(registers).return_to_caller(); }

const Op* run_exit(const Op* /*op*/, Registers& registers) { return Warp::of(registers).exit(); }

const Op* run_fresh(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const auto& [memory, variable] = *warp.local_object(warp.input<Address>(op->slots[0])[first_lane(warp.active)]);
  memory->mark_unwritten(variable->first_word, (variable->object->size + 3) / 4, warp.active);
  return op + 1;
}

}  // namespace warpgrind::cpu
