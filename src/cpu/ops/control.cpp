// PTX ISA, "Control Flow Instructions".
#include <fmt/format.h>

#include <array>

#include "cpu/machine/control.h"
#include "cpu/ops/rules.h"
#include "support/text.h"

namespace warpgrind::cpu {
namespace {

using Ending = LaunchResult::Ending;
using Kind = ptx::Operand::Kind;

const Op* run_trap(const Op* op, Registers& registers) {
  return end_launch(op, Warp::of(registers), FailedAssertion{}, Ending::trap);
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
  } else if (!lower_library_call(lowering, callee.name, addresses) &&
             !lower_runtime_call(lowering, callee.name, addresses)) {
    throw NotModelledError(fmt::format("the device function `{}`", replaced(callee.name, "__cudaCDP2", "cuda")));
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

}  // namespace warpgrind::cpu
