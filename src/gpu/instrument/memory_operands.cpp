#include "gpu/instrument/memory_operands.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "ptx/spelling.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;
using Action = AccessSite::Action;
using Operands = std::vector<MemoryOperand>;

constexpr uint32_t mbarrier_bytes = 8;
constexpr uint32_t row_bytes = 16;

// One for each address, with the spaces in the order in which they are spelt. An address with none of its own is an
// mbarrier's, which lies where the first does.
Operands addresses_of(const ptx::Instruction& instruction, const ptx::Spelling& spelling) {
  Operands spaces;
  for (const std::string_view modifier : spelling.modifiers()) {
    const bool is_remote = modifier == "shared::cluster";
    const std::optional<ptx::Space> space = is_remote ? ptx::Space::shared : ptx::space_named(modifier);
    if (space)
      spaces.push_back(
          {.space = space == ptx::Space::constant ? ptx::Space::global : *space, .may_be_remote = is_remote});
  }
  if (spaces.empty()) spaces.emplace_back();
  Operands all;
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.kind != Kind::address) continue;
    MemoryOperand& added = all.emplace_back(spaces[all.size() < spaces.size() ? all.size() : 0]);
    added.address = &operand;
    added.width = mbarrier_bytes;
    added.action = Action::update;
  }
  return all;
}

// "cp.async" and "cp.async.bulk".
bool describe_copy(const ptx::Instruction& instruction, const ptx::Spelling& spelling, Operands& all) {
  const std::vector<ptx::Operand>& operands = instruction.operands;
  if (all.size() < 2 || operands.size() < 3 || spelling.has("tensor")) return false;
  all[0].action = spelling.has("reduce") ? Action::update : Action::write;
  all[1].action = Action::read;
  for (MemoryOperand& side : std::span(all).first(2)) {
    side.is_bulk = spelling.has("bulk");
    side.width = side.is_bulk ? row_bytes : operands[2].value;
    if (side.is_bulk) side.reach = {&operands[2]};
  }
  if (all[1].is_bulk || operands.size() < (spelling.has("L2::cache_hint") ? 5U : 4U)) return true;
  if (operands[3].kind != Kind::integer || operands[3].value != all[1].width) all[1].reach = {&operands[3]};
  return true;
}

// The number after `letter` in a modifier such as `m16n8k4`.
uint32_t number_after(char letter, std::string_view modifier) {
  const std::string_view digits = modifier.substr(modifier.find(letter) + 1);
  uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

// "wmma.load" and "wmma.store": lines that lie a stride apart, which counts elements.
bool describe_tile(const ptx::Instruction& instruction, const ptx::Spelling& spelling, MemoryOperand& tile) {
  const auto shape = std::ranges::find_if(spelling.modifiers(), [](auto word) { return word.starts_with('m'); });
  if (shape == spelling.modifiers().end()) return false;
  const std::string_view element = spelling.modifiers().back();
  const uint32_t bits = number_after(element[element.find_first_of("0123456789") - 1], element);
  uint32_t lines = number_after(spelling.has("b") ? 'k' : 'm', *shape);
  uint32_t length = number_after(spelling.has("a") ? 'k' : 'n', *shape);
  if (spelling.has("col")) std::swap(lines, length);
  tile.action = spelling.has("store") ? Action::write : Action::read;
  tile.width = std::max(bits / 8, 1U);
  tile.reach = instruction.operands.size() > 2 ? Reach{&instruction.operands[2], (lines - 1) * bits, length * bits / 8}
                                               : Reach{.bytes = lines * length * bits / 8};
  return true;
}

// "ldmatrix" and "stmatrix": each of the first lanes gives the address of one row.
bool describe_rows(const ptx::Spelling& spelling, MemoryOperand& rows) {
  rows.action = spelling.opcode() == "stmatrix" ? Action::write : Action::read;
  rows.width = row_bytes;
  rows.lanes = spelling.has("x1") ? 8 : spelling.has("x2") ? 16 : warp_size;
  return spelling.has("m8n8");
}

bool describe(const ptx::Instruction& instruction, const ptx::Spelling& spelling, Operands& all) {
  if (spelling.opcode() == "mbarrier" || (spelling.opcode() == "cp" && spelling.has("mbarrier"))) return true;
  if (spelling.opcode() == "cp") return describe_copy(instruction, spelling, all);
  if (spelling.opcode() == "wmma") return describe_tile(instruction, spelling, all[0]);
  if (spelling.is_any_of({"ldmatrix", "stmatrix"})) return describe_rows(spelling, all[0]);
  if (!spelling.is_any_of({"ld", "ldu", "st", "atom", "red"}) || spelling.types().empty()) return false;
  all[0].width = spelling.vector_size() * ptx::size_of(spelling.types().back());
  if (!spelling.is_any_of({"atom", "red"})) all[0].action = spelling.opcode() == "st" ? Action::write : Action::read;
  return true;
}

bool has_address(const ptx::Instruction& instruction) {
  return std::ranges::count(instruction.operands, Kind::address, &ptx::Operand::kind) != 0;
}

}  // namespace

std::vector<MemoryOperand> memory_operands(const ptx::Instruction& instruction) {
  if (!has_address(instruction)) return {};
  const ptx::Spelling spelling(instruction.spelling);
  if (spelling.is_in(ptx::Space::param) || (spelling.has_unknown_space() && !spelling.has("shared::cluster")))
    return {};
  Operands all = addresses_of(instruction, spelling);
  return describe(instruction, spelling, all) ? all : Operands();
}

bool has_irregular_access(const ptx::Instruction& instruction) {
  const Operands all = memory_operands(instruction);
  if (all.empty()) return false;
  const ptx::Spelling spelling(instruction.spelling);
  return spelling.has("sync") || spelling.opcode() == "mbarrier" ||
         std::ranges::any_of(all, [](const MemoryOperand& operand) { return operand.reach.has_value(); });
}

bool is_unchecked_access(const ptx::Instruction& instruction) {
  const ptx::Spelling spelling(instruction.spelling);
  // The one finds its tiles through descriptors, and the other makes a local that is in no list.
  if (spelling.has("mma_async") || spelling.opcode() == "alloca") return true;
  const bool is_hint =
      spelling.is_any_of({"prefetch", "prefetchu", "applypriority", "createpolicy"}) || spelling.has("prefetch");
  return has_address(instruction) && !is_hint && !spelling.is_in(ptx::Space::param) &&
         memory_operands(instruction).empty();
}

}  // namespace warpgrind::gpu
