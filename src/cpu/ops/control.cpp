// PTX ISA, "Control Flow Instructions".
#include "cpu/ops/control.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using Ending = LaunchResult::Ending;
using Kind = ptx::Operand::Kind;

constexpr int32_t polls_per_budget = 16;

const Op* run_make_undefined(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const Datum unset{fresh_byte * 0x0101'0101'0101'0101ULL, Shade::whole(static_cast<OriginId>(op->immediate))};
  const RegisterRef result = op->details->operand(0);
  for (const uint32_t lane : EachLane(warp.active)) {
    result.wide ? warp.result<uint64_t>(result.slot)[lane] = unset.value
                : warp.result<uint32_t>(result.slot)[lane] = static_cast<uint32_t>(unset.value);
  }
  warp.set_shade(result, warp.active, unset.shade);
  return op + 1;
}

const Op* run_not_modelled(const Op* op, Registers& registers) {
  return end_launch(op, Warp::of(registers), NotModelled{op->details->notes->text}, Ending::unsupported);
}

const Op* run_trap(const Op* op, Registers& registers) {
  return end_launch(op, Warp::of(registers), FailedAssertion{}, Ending::trap);
}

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

void lower_call(Lowering& lowering) {
  lowering.modifiers().take("uni");
  std::vector<ir::Value> addresses;
  for (const size_t list : {0, 2}) {
    for (const ptx::Operand& operand : lowering.parts(list)) {
      if (operand.kind != Kind::variable) throw NotModelledError("a call that passes registers instead of parameters");
      addresses.push_back(lowering.read(operand, ptx::Type::u64));
    }
  }
  const ptx::Operand& callee = lowering.operand(1);
  if (callee.kind != Kind::symbol) {
    addresses.insert(addresses.begin(), lowering.read(callee, ptx::Type::u64));
    lowering.append({.opcode = ir::Opcode::call_indirect, .inputs = addresses});
    return;
  }
  const auto index = lowering.module().function_index(callee.name);
  const ptx::Function* function = index ? &lowering.module().source().functions[*index] : nullptr;
  if (function != nullptr && function->has_body && !function->is_kernel) {
    if (function->results.size() + function->parameters.size() != addresses.size()) throw NotModelledError();
    lowering.append({.opcode = ir::Opcode::call, .inputs = addresses, .immediate = *index});
  } else if (!lower_library_call(lowering, callee.name, addresses)) {
    throw NotModelledError(callee.name.find("cudaCDP") != std::string::npos
                               ? "dynamic parallelism (the CUDA runtime in device code)"
                               : fmt::format("the device function `{}`", callee.name));
  }
}

uint32_t label_of(const ptx::Operand& operand) {
  if (operand.kind != Kind::label) throw NotModelledError();
  return operand.index;
}

void lower_trap(Lowering& lowering) {
  static constexpr ir::Effect trap{.run = run_trap};
  lowering.effect(trap, {}, {});
  lowering.end_thread(ir::Block::End::exit);
}

void lower_jump_table(Lowering& lowering) {
  lowering.modifiers().take("uni");
  lowering.modifiers().take("idx");
  const ir::Value index = lowering.read(lowering.operand(0), ptx::Type::u32);
  const std::vector<uint32_t>& targets = lowering.source().labels[label_of(lowering.operand(1))].targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    lowering.when(lowering.emit().compute("setp.eq.u32", {index, lowering.constant(i)}),
                  [&] { lowering.jump_to_label(targets[i]); });
  }
  lower_trap(lowering);
}

constexpr std::array rules = {
    Rule{"bra",
         [](Lowering& lowering) {
           lowering.modifiers().take("uni");
           lowering.jump_to_label(label_of(lowering.operand(0)));
         }},
    Rule{"brx", lower_jump_table},
    Rule{"call", lower_call},
    Rule{"ret",
         [](Lowering& lowering) {
           lowering.modifiers().take("uni");
           lowering.end_thread(ir::Block::End::leave);
         }},
    Rule{"exit", [](Lowering& lowering) { lowering.end_thread(ir::Block::End::exit); }},
    Rule{"trap", lower_trap},
    Rule{"brkpt", lower_trap},
    Rule{"pmevent", [](Lowering& lowering) { lowering.modifiers().take("mask"); }},
};

}  // namespace

std::span<const Rule> control_rules() { return rules; }

const ir::Effect make_undefined{.run = run_make_undefined};

ir::Instruction not_modelled(std::string what, const Site* site) {
  static constexpr ir::Effect effect{.run = run_not_modelled};
  return {.opcode = ir::Opcode::effect,
          .site = site,
          .effect = &effect,
          .notes = std::make_shared<OpNotes>(OpNotes{std::move(what)})};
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
