#include "gpu/instrument/instructions.h"

#include <algorithm>
#include <array>
#include <utility>

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;
bool is_own_parameter(const ptx::Function& function, const ptx::Operand& address) {
  return address.kind == Kind::address && address.parts[0].kind == Kind::variable &&
         std::ranges::count(function.parameters, address.parts[0].index) != 0;
}

bool is_steady(const ptx::Operand& operand) {
  if (operand.kind == Kind::list || operand.kind == Kind::pair) return false;
  const std::string_view name = operand.name;
  return operand.kind != Kind::special || name.starts_with("%tid") || name.starts_with("%ntid") ||
         name.starts_with("%ctaid") || name.starts_with("%nctaid") || name == "%laneid";
}

bool reads_afresh(const ptx::Spelling& spelling) {
  if (spelling.is_in(ptx::Space::shared) || spelling.is_in(ptx::Space::local)) return false;
  return spelling.opcode() == "atom" ||
         (spelling.opcode() == "ld" && (spelling.has("volatile") || spelling.has("acquire") ||
                                        spelling.has("relaxed") || spelling.has("cv") || spelling.has("cg")));
}

void note_reads(const ptx::Operand& operand, std::vector<bool>& is_read) {
  if (operand.kind == Kind::reg) is_read[operand.index] = true;
  for (const ptx::Operand& part : operand.parts) note_reads(part, is_read);
}

}  // namespace

bool is_atomic(const ptx::Instruction& instruction) {
  const ptx::Spelling spelling(instruction.spelling);
  return spelling.is_any_of({"atom", "red"}) || spelling.has("relaxed") || spelling.has("acquire");
}

bool may_round_to_word(const ptx::Instruction& instruction) {
  if (instruction.spelling != "and.b64" || instruction.operands.size() != 3 ||
      instruction.operands[2].kind != Kind::integer)
    return false;
  const int64_t mask = instruction.operands[2].value;
  return mask == -4 || mask == 3 || mask == 2;
}

bool is_plain_access(const ptx::Instruction& instruction) {
  const ptx::Spelling spelling(instruction.spelling);
  const auto has = [&](std::string_view modifier) { return spelling.has(modifier); };
  return !instruction.guard && spelling.is_any_of({"ld", "st"}) &&
         std::ranges::none_of(std::array{"volatile", "relaxed", "acquire", "release"}, has);
}

std::vector<uint32_t> written_registers(const ptx::Instruction& instruction) {
  if (instruction.operands.empty()) return {};
  const ptx::Operand& first = instruction.operands[0];
  if (first.kind == Kind::reg) return {first.index};
  std::vector<uint32_t> written;
  if (first.kind != Kind::list && first.kind != Kind::pair) return written;
  for (const ptx::Operand& part : first.parts) {
    if (part.kind == Kind::reg) written.push_back(part.index);
  }
  return written;
}

bool is_pure(const ptx::Function& function, const ptx::Instruction& instruction) {
  const std::vector<ptx::Operand>& operands = instruction.operands;
  if (instruction.guard || operands.size() < 2 || operands[0].kind != Kind::reg) return false;
  const ptx::Spelling spelling(instruction.spelling);
  if (spelling.has_floating_type() || spelling.has("cc")) return false;
  if (spelling.opcode() == "ld") return function.is_kernel && is_own_parameter(function, operands[1]);
  return spelling.is_any_of({"mov", "add", "sub", "mul", "mad", "div", "rem", "neg", "abs",  "min",  "max", "shl",
                             "shr", "and", "or",  "xor", "not", "bfe", "bfi", "cvt", "cvta", "selp", "setp"}) &&
         std::ranges::all_of(operands, is_steady);
}

bool may_be_duplicated(const ptx::Function& function, const ptx::Instruction& instruction) {
  const ptx::Spelling spelling(instruction.spelling);
  if (instruction.unreadable || spelling.has("sync") || spelling.has("aligned") || has_irregular_access(instruction))
    return false;
  // What passes a call's arguments and results must stay right beside the call.
  if (spelling.is_in(ptx::Space::param) && spelling.is_any_of({"ld", "st"})) {
    const ptx::Operand& address = instruction.operands.at(spelling.opcode() == "ld" ? 1 : 0);
    return spelling.opcode() == "ld" && is_own_parameter(function, address);
  }
  return !spelling.is_any_of({"bra", "brx", "call", "ret", "exit", "trap", "bar", "barrier", "mbarrier", "activemask",
                              "vote", "shfl", "alloca", "stacksave", "stackrestore"});
}

bool may_poll(const ptx::Function& function) {
  const std::vector<ptx::Instruction>& code = function.instructions;
  std::vector<bool> is_read(function.registers.size());
  // A device function may be called in a loop.
  uint32_t loop_begin = function.is_kernel ? UINT32_MAX : 0;
  for (const ptx::Instruction& instruction : code) {
    for (size_t i = 1; i < instruction.operands.size(); ++i) note_reads(instruction.operands[i], is_read);
  }
  for (uint32_t position = code.size(); position-- > 0;) {
    const ptx::Instruction& instruction = code[position];
    if (!instruction.operands.empty() && instruction.operands[0].kind == Kind::label) {
      loop_begin = std::min(loop_begin, function.labels[instruction.operands[0].index].instruction);
    }
    if (position >= loop_begin && reads_afresh(ptx::Spelling(instruction.spelling)) &&
        std::ranges::any_of(written_registers(instruction), [&](uint32_t reg) { return is_read[reg]; })) {
      return true;
    }
  }
  return false;
}

}  // namespace warpgrind::gpu
