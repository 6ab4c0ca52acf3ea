#include "cpu/ir/print.h"

#include <fmt/ranges.h>

#include <array>

#include "cpu/program/special_registers.h"

namespace warpgrind::cpu::ir {
namespace {

std::string text_of(const Function& function, Value value) {
  const ValueInfo& info = function.values.at(value);
  switch (info.kind) {
    case ValueInfo::Kind::result: break;
    case ValueInfo::Kind::constant: return fmt::format("{:#x}", info.bits);
    case ValueInfo::Kind::undefined: return "undefined";
    case ValueInfo::Kind::argument: return fmt::format("argument{}", info.index);
    case ValueInfo::Kind::special: return std::string(special_register(info.index).name);
    case ValueInfo::Kind::parameter: return fmt::format("parameters[{}]", info.index);
    case ValueInfo::Kind::local_address: return fmt::format("&local{}+{}", info.index, info.bits);
  }
  return fmt::format("v{}", value);
}

std::string text_of(const Function& function, const std::vector<Value>& values) {
  std::string text;
  for (const Value value : values) text += (text.empty() ? "" : ", ") + text_of(function, value);
  return text;
}

std::string text_of(const Function& function, const Instruction& instruction) {
  constexpr std::array opcodes = {"removed", "compute", "phi",    "get",  "set",          "fresh",
                                  "load",    "store",   "effect", "call", "call_indirect"};
  static_assert(opcodes.size() == static_cast<size_t>(Opcode::call_indirect) + 1);
  const bool computes = instruction.opcode == Opcode::compute && instruction.semantics != nullptr;
  std::string text = instruction.results.empty() ? "  " : "  " + text_of(function, instruction.results) + " = ";
  text += computes ? instruction.semantics->spelling : opcodes.at(static_cast<size_t>(instruction.opcode));
  if (instruction.lowered_from != nullptr) text += fmt::format("[{}]", instruction.lowered_from);
  if (!instruction.inputs.empty()) text += ' ' + text_of(function, instruction.inputs);
  if (instruction.immediate != 0) text += fmt::format(" #{:#x}", instruction.immediate);
  if (instruction.site != nullptr && instruction.site->line != 0)
    text += fmt::format("  ; line {}", instruction.site->line);
  return text + '\n';
}

}  // namespace

std::string to_text(const Function& function) {
  constexpr std::array ends = {"jump", "branch", "leave", "exit"};
  std::string text;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    text += fmt::format("b{}:", id);
    if (!block.predecessors.empty()) text += fmt::format("  ; from b{}", fmt::join(block.predecessors, ", b"));
    text += '\n';
    for (const Instruction& phi : block.phis) text += text_of(function, phi);
    for (const Instruction& instruction : block.code) text += text_of(function, instruction);
    text += fmt::format("  {}", ends.at(static_cast<size_t>(block.end)));
    if (block.end == Block::End::branch) text += ' ' + text_of(function, block.condition) + ',';
    if (!block.successors.empty()) text += fmt::format(" b{}", fmt::join(block.successors, ", b"));
    text += '\n';
  }
  return text;
}

}  // namespace warpgrind::cpu::ir
