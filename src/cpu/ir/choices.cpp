#include "cpu/ir/choices.h"

#include <algorithm>
#include <set>

#include "model/library_code.h"

namespace warpgrind::cpu::ir {
namespace {

// Keeps the search from every branch of a function linear in its size.
constexpr size_t max_blocks_in_choice = 256;

bool only_computes(const Instruction& instruction) {
  const AccessSite& access = instruction.memory.access;
  switch (instruction.opcode) {
    case Opcode::compute: return !instruction.semantics->warp_wide;
    case Opcode::load: return !access.is_strong();
    case Opcode::fresh: return true;
    case Opcode::effect: return instruction.effect->makes_undefined || instruction.effect->only_looks;
    // What a math function does to its own scratch arrays, or in a helper, goes nowhere but into its result.
    case Opcode::store:
    case Opcode::call: return is_built_in(instruction.site);
    default: return false;
  }
}

// libcu++ asserts that the time for which it sleeps is in range. The program's own assertion may be its time limit.
bool is_library_assertion(const Instruction& instruction) {
  if (!instruction.is(&Effect::fails_assertion)) return false;
  const Site* site = instruction.site;
  while (site != nullptr && (site->line == 0 || site->function.starts_with("__assert"))) site = site->caller;
  return site != nullptr && is_library_file(site->file);
}

// `passed` is sorted.
std::vector<Value> outcomes_at(const Block& join, const std::vector<BlockId>& passed) {
  std::vector<Value> outcomes;
  for (const Instruction& phi : join.phis) {
    std::set<Value> inputs;
    for (size_t edge = 0; edge < phi.inputs.size(); ++edge) {
      if (std::ranges::binary_search(passed, join.predecessors[edge])) inputs.insert(phi.inputs[edge]);
    }
    if (inputs.size() > 1) outcomes.push_back(phi.results[0]);
  }
  return outcomes;
}

}  // namespace

ChoiceFinder::ChoiceFinder(const Function& function, Time time) : function_(function) {
  const auto is_harmless = [&](const Instruction& instruction) {
    return only_computes(instruction) ||
           (time == Time::may_pass && instruction.is(&Effect::polls) && !instruction.accesses_memory());
  };
  for (const Block& block : function.blocks) {
    only_computes_.push_back(!block.successors.empty() && std::ranges::all_of(block.code, is_harmless));
    is_never_reached_.push_back(time == Time::may_pass && std::ranges::any_of(block.code, is_library_assertion));
  }
}

// Follows all paths at once, always from the earliest block, until only one is left.
std::optional<Choice> ChoiceFinder::find(BlockId start) const {
  const bool may_loop = is_built_in(function_.blocks[start].site);
  std::vector<BlockId> passed;
  std::set<BlockId> ahead;
  for (BlockId id = start;; id = ahead.extract(ahead.begin()).value()) {
    if (id != start && !only_computes_[id]) return std::nullopt;
    passed.push_back(id);
    for (const BlockId next : function_.blocks[id].successors) {
      if (is_never_reached_[next]) continue;
      if (next > id) {
        ahead.insert(next);
      } else if (!may_loop && !is_built_in(function_.blocks[id].site)) {
        return std::nullopt;
      }
    }
    if (ahead.empty() || passed.size() > max_blocks_in_choice) return std::nullopt;
    if (ahead.size() == 1) {
      return Choice{*ahead.begin(), outcomes_at(function_.blocks[*ahead.begin()], passed)};
    }
  }
}

}  // namespace warpgrind::cpu::ir
