#include "cpu/ir/fates.h"

#include <set>
#include <utility>

namespace warpgrind::cpu::ir {
namespace {

constexpr size_t max_values_followed = 256;

bool passes_on(const Instruction& instruction) {
  return instruction.opcode == Opcode::compute || instruction.opcode == Opcode::phi ||
         instruction.is(&Effect::passes_values) || instruction.is(&Effect::is_barrier);
}

bool compares(const Instruction& instruction) {
  return instruction.opcode == Opcode::compute && instruction.semantics->results[0] == ptx::Type::pred;
}

}  // namespace

Fates::Fates(Function& function)
    : definitions_(function.definitions()),
      homes_(function.values.size(), no_block),
      uses_(function.values.size()),
      choices_(function) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const auto* list : {&block.phis, &block.code}) {
      for (const Instruction& instruction : *list) {
        if (instruction.is(&Effect::only_looks)) continue;
        for (const Value result : instruction.results) homes_[result] = id;
        for (const Value input : instruction.inputs) uses_[input].push_back({&instruction, id});
      }
    }
    if (block.end == Block::End::branch) uses_[block.condition].push_back({.block = id});
  }
}

Fate Fates::of(const Instruction& source, const std::function<bool(const Instruction&)>& absorbs) const {
  Fate fate;
  std::set<std::pair<Value, bool>> seen;
  std::vector<std::pair<Value, bool>> pending;
  const auto follow = [&](const std::vector<Value>& values, bool is_verdict) {
    for (const Value value : values) {
      if (seen.emplace(value, is_verdict).second) pending.emplace_back(value, is_verdict);
    }
  };
  for (follow(source.results, false); !pending.empty() && seen.size() < max_values_followed;) {
    const auto [value, is_verdict] = pending.back();
    pending.pop_back();
    for (const Use& use : uses_[value]) {
      if (use.instruction == nullptr) {
        const std::optional<Choice> choice = choices_.find(use.block);
        choice ? follow(choice->outcomes, true) : fate.branches.push_back(use.block);
      } else if (absorbs && absorbs(*use.instruction)) {
        continue;
      } else if (passes_on(*use.instruction)) {
        if (compares(*use.instruction) && !is_verdict) fate.comparisons.push_back(use.instruction);
        follow(use.instruction->results, is_verdict || compares(*use.instruction));
      } else {
        fate.ends.push_back({use.instruction, is_verdict});
      }
    }
  }
  fate.is_complete = pending.empty();
  return fate;
}

}  // namespace warpgrind::cpu::ir
