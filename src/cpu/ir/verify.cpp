#include "cpu/ir/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cpu/ir/flow.h"

namespace warpgrind::cpu::ir {
namespace {

const char* flaw_of(const Function& function, const Instruction& instruction) {
  const auto is_value = [&](Value value) { return value != no_value && value < function.values.size(); };
  if (!std::ranges::all_of(instruction.inputs, is_value) || !std::ranges::all_of(instruction.results, is_value))
    return "an operand is no value";
  switch (instruction.opcode) {
    case Opcode::removed: return "a removed instruction is left";
    case Opcode::get_variable:
    case Opcode::set_variable: return "a variable is left";
    case Opcode::effect:
      if (instruction.effect == nullptr) return "an effect has no handler";
      break;
    case Opcode::compute:
      if (instruction.semantics == nullptr || instruction.semantics->inputs.size() != instruction.inputs.size() ||
          instruction.semantics->results.size() != instruction.results.size())
        return "a computation has the wrong number of operands";
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        if (function.is_wide(instruction.inputs[i]) != (ptx::size_of(instruction.semantics->inputs[i]) == 8))
          return "a computation has an input of the wrong width";
      }
      break;
    default: break;
  }
  const bool has_address = instruction.inputs.size() >= 2 && function.is_wide(instruction.inputs[0]) &&
                           !function.is_wide(instruction.inputs[1]);
  return instruction.accesses_memory() && !has_address ? "an access lacks its base or its index" : nullptr;
}

const char* flaw_of(const Function& function, BlockId id) {
  const Block& block = function.blocks[id];
  const size_t exits = block.end == Block::End::branch ? 2 : block.end == Block::End::jump ? 1 : 0;
  if (block.successors.size() != exits) return "its successors do not suit its end";
  if (id == 0 && !block.predecessors.empty()) return "the entry has a predecessor";
  const auto lists_it = [&](std::vector<BlockId> Block::* edges) {
    return [&function, id, edges](BlockId other) {
      return other < function.blocks.size() && std::ranges::count(function.blocks[other].*edges, id) == 1;
    };
  };
  if (!std::ranges::all_of(block.successors, lists_it(&Block::predecessors)) ||
      !std::ranges::all_of(block.predecessors, lists_it(&Block::successors)))
    return "an edge is not listed once at each end";
  for (const Instruction& phi : block.phis) {
    if (phi.opcode != Opcode::phi || phi.results.size() != 1 || phi.inputs.size() != block.predecessors.size())
      return "a phi lacks an input for each predecessor";
    if (const char* flaw = flaw_of(function, phi)) return flaw;
  }
  for (const Instruction& instruction : block.code) {
    if (instruction.opcode == Opcode::phi) return "a phi stands among the code";
    if (const char* flaw = flaw_of(function, instruction)) return flaw;
  }
  return nullptr;
}

// Each result is defined once, and on every path to each of its uses.
std::string flaw_of_values(Function function, std::span<const Instruction> hoisted) {
  order_blocks(function);
  const Dominators dominators(function);
  std::vector<std::optional<BlockId>> defined_in(function.values.size());
  std::string flaw;
  const auto define = [&](const Instruction& instruction, BlockId block) {
    for (const Value result : instruction.results) {
      if (defined_in[result] || !function.is(result, ValueInfo::Kind::result))
        flaw = fmt::format("v{} is defined twice", result);
      defined_in[result] = block;
    }
  };
  const auto use = [&](Value value, BlockId block) {
    if (function.is(value, ValueInfo::Kind::result) &&
        !(defined_in[value] && dominators.dominates(*defined_in[value], block)))
      flaw = fmt::format("v{} is used where it may not have been defined", value);
  };
  for (const Instruction& instruction : hoisted) define(instruction, 0);
  for (BlockId id = 0; id < function.blocks.size() && flaw.empty(); ++id) {
    const Block& block = function.blocks[id];
    for (const Instruction& phi : block.phis) define(phi, id);
    for (const Instruction& instruction : block.code) {
      for (const Value input : instruction.inputs) use(input, id);
      define(instruction, id);
    }
    if (block.end == Block::End::branch) use(block.condition, id);
    // A phi uses its input at the end of the predecessor.
    for (const BlockId next : block.successors) {
      for (const Instruction& phi : function.blocks[next].phis)
        use(phi.inputs[function.predecessor_index(next, id)], id);
    }
  }
  return flaw;
}

}  // namespace

std::string find_flaw(const Function& function, std::span<const Instruction> hoisted) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (const char* flaw = flaw_of(function, id)) return fmt::format("in b{}, {}", id, flaw);
  }
  return flaw_of_values(function, hoisted);
}

}  // namespace warpgrind::cpu::ir
