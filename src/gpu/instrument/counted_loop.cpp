#include "gpu/instrument/counted_loop.h"

#include <algorithm>
#include <optional>
#include <set>

#include "gpu/instrument/linear_form.h"
#include "ptx/jumps.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;

// A longer one has enough work beside its checks, and a third copy would only slow the driver's compiler.
constexpr uint32_t longest_loop = 256;
constexpr int64_t largest_step = 1 << 20;

// The operands of one turn, in terms of what the registers held at its start.
class Turn {
 public:
  Turn(const ptx::Function& function, std::span<const ptx::Instruction> body) : forms_(function) {
    for (const ptx::Instruction& instruction : body) {
      for (const ptx::Operand& operand : instruction.operands) name_registers_in(operand);
    }
    for (const ptx::Instruction& instruction : body) {
      for (const ptx::Operand& operand : instruction.operands) values_[&operand] = forms_.of(operand);
      for (const uint32_t reg : written_registers(instruction)) written_.insert(reg);
      forms_.step_over(instruction);
    }
  }

  // Nothing unless it is the same in every turn.
  std::optional<Stride> stride_of(const ptx::Operand& operand) {
    const LinearForm& value = values_.at(&operand);
    if (!is_known(value)) return std::nullopt;
    Stride stride;
    for (const auto& [unknown, factor] : value.terms) {
      LinearForm growth = forms_.of({.kind = Kind::reg, .index = registers_.at(unknown)});
      if (!is_known(growth) || growth.terms[unknown] != 1) return std::nullopt;
      growth.terms.erase(unknown);
      stride.constant += factor * growth.constant;
      for (const auto& [other, share] : growth.terms) {
        if (written_.contains(registers_.at(other))) return std::nullopt;
        stride.factors[registers_.at(other)] += factor * share;
      }
    }
    return stride;
  }

 private:
  void name_registers_in(const ptx::Operand& operand) {
    if (operand.kind == Kind::reg) registers_[forms_.of(operand).terms.begin()->first] = operand.index;
    for (const ptx::Operand& part : operand.parts) name_registers_in(part);
  }

  // A widened index may wrap between the first turn and the last.
  bool is_known(const LinearForm& value) const {
    return value.index.factor == 0 &&
           std::ranges::all_of(value.terms, [&](const auto& term) { return registers_.contains(term.first); });
  }

  LinearForms forms_;
  std::map<uint32_t, uint32_t> registers_;  // By the unknown that stands for their first value.
  std::map<const ptx::Operand*, LinearForm> values_;
  std::set<uint32_t> written_;
};

bool find_counter(const ptx::Function& function, uint32_t begin, Turn& turn, CountedLoop& loop) {
  const ptx::Operand& condition = *function.instructions[loop.branch].guard;
  loop.test = loop.branch;
  do {
    if (loop.test-- == begin) return false;
  } while (std::ranges::count(written_registers(function.instructions[loop.test]), condition.index) == 0);

  const ptx::Instruction& test = function.instructions[loop.test];
  const ptx::Spelling spelling(test.spelling);
  if (spelling.opcode() != "setp" || test.operands.size() != 3 || !is_pure(function, test)) return false;
  const auto step_of = [&](const ptx::Operand& operand) -> std::optional<int64_t> {
    const std::optional<Stride> stride = turn.stride_of(operand);
    if (!stride || !stride->factors.empty()) return std::nullopt;
    const bool is_wide = ptx::size_of(spelling.types().back()) == 8;
    return is_wide ? static_cast<int64_t>(stride->constant) : static_cast<int32_t>(stride->constant);
  };
  loop.counter = &test.operands[1];
  loop.bound = &test.operands[2];
  if (step_of(*loop.counter) == 0) std::swap(loop.counter, loop.bound);
  loop.step = step_of(*loop.counter).value_or(0);
  const auto has = [&](std::string_view relation) { return spelling.has(relation); };
  loop.runs_on_at_bound = std::ranges::any_of(std::array{"eq", "le", "ge", "ls", "hs"}, has) != condition.negated;
  return step_of(*loop.bound) == 0 && loop.step != 0 && loop.step >= -largest_step && loop.step <= largest_step;
}

bool find_walks(const ptx::Function& function, const Stretch& stretch, Turn& turn, CountedLoop& loop) {
  for (const auto& [point, checks] : stretch.points) {
    for (const Check& check : checks) {
      const MemoryOperand& operand = check.first.operand;
      const std::optional<Stride> stride = turn.stride_of(*operand.address);
      if (!stride || operand.may_be_remote || operand.base().kind != Kind::reg ||
          8 * static_cast<int>(ptx::size_of(function.registers[operand.base().index].type)) !=
              check.first.address_bits())
        return false;
      loop.walks.push_back({check, *stride});
    }
  }
  return true;
}

}  // namespace

std::map<uint32_t, CountedLoop> plan_counted_loops(const ptx::Function& function, std::span<const Stretch> stretches) {
  const std::span code(function.instructions);
  const std::set<uint32_t> targets = ptx::jump_targets(function);
  const auto is_plain = [&](const ptx::Instruction& instruction) { return may_be_duplicated(function, instruction); };
  std::map<uint32_t, CountedLoop> loops;
  for (const Stretch& stretch : stretches) {
    const auto next_target = targets.upper_bound(stretch.begin);
    if (next_target == targets.begin()) continue;
    const uint32_t begin = *std::prev(next_target);
    const auto candidates = code.subspan(begin, std::min<size_t>(longest_loop, code.size() - begin - 1));
    const std::span body(candidates.begin(), std::ranges::find_if_not(candidates, is_plain));
    CountedLoop loop{.branch = begin + static_cast<uint32_t>(body.size())};
    const ptx::Instruction& branch = code[loop.branch];
    if (branch.opcode() != "bra" || !branch.guard || function.labels[branch.operands[0].index].instruction != begin ||
        stretch.end > loop.branch || (next_target != targets.end() && *next_target <= loop.branch))
      continue;
    Turn turn(function, body);
    if (find_counter(function, begin, turn, loop) && find_walks(function, stretch, turn, loop))
      loops.emplace(begin, std::move(loop));
  }
  return loops;
}

}  // namespace warpgrind::gpu
