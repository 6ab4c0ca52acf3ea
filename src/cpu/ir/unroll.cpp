// A loop's counter costs as many dispatches as a short body, and keeps a local array from becoming values.
#include <algorithm>
#include <unordered_map>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

constexpr uint32_t max_turns = 32;
constexpr uint32_t max_turns_over_local = 256;
constexpr size_t max_unrolled_loop = 1'500;
constexpr size_t max_unrolling_function = 20'000;
constexpr uint32_t max_counter_depth = 6;

struct Plan {
  Loop loop;
  BlockId test = no_block;  // The only block that leaves the loop.
  size_t leaving_side = 0;
  uint32_t turns = 0;  // How often the backward jump is taken.
};

// Threads that meet at such an instruction in different turns would no longer be at the same one.
bool may_meet_others(const Instruction& instruction) {
  if (instruction.opcode == Opcode::compute) return instruction.semantics->warp_wide;
  return instruction.is_call() ||
         (instruction.opcode == Opcode::effect && !instruction.accesses_memory() && !instruction.effect->only_looks);
}

class Planner {
 public:
  explicit Planner(Function& function)
      : function_(function), definitions_(function.definitions()), dominators_(function) {}

  std::optional<Plan> plan(Loop loop) const {
    Plan plan{loop};
    size_t size = 0;
    uint32_t turns = max_turns;
    for (BlockId id = loop.header; id <= loop.latch; ++id) {
      const Block& block = function_.blocks[id];
      const bool every_turn = dominators_.dominates(id, loop.latch);
      if (!dominators_.dominates(loop.header, id) || (!every_turn && std::ranges::any_of(block.code, may_meet_others)))
        return std::nullopt;
      size += block.weight() + 1;
      if (std::ranges::any_of(block.code, [&](const Instruction& each) { return indexes_local(each); }))
        turns = max_turns_over_local;
      for (size_t side = 0; id != loop.latch && side < block.successors.size(); ++side) {
        const BlockId to = block.successors[side];
        if (to > id && to <= loop.latch) continue;
        if (plan.test != no_block || !every_turn || (to >= loop.header && to <= id)) return std::nullopt;
        plan.test = id;
        plan.leaving_side = side;
      }
    }
    if (plan.test == no_block || function_.blocks[loop.header].predecessors.size() != 2) return std::nullopt;
    return count_turns(plan, std::min<size_t>(turns, max_unrolled_loop / size)) ? std::optional(plan) : std::nullopt;
  }

 private:
  using Known = std::unordered_map<Value, uint64_t>;

  bool indexes_local(const Instruction& instruction) const {
    return instruction.role == Role::add && function_.is(instruction.inputs[0], ValueInfo::Kind::local_address);
  }

  std::optional<uint64_t> bits_of(Value value, const Known& counters, uint32_t depth = 0) const {
    if (function_.is_constant(value)) return function_.values[value].bits;
    if (const auto counter = counters.find(value); counter != counters.end()) return counter->second;
    if (definitions_[value] == nullptr || depth == max_counter_depth) return std::nullopt;
    return evaluate(*definitions_[value], [&](Value input) { return bits_of(input, counters, depth + 1); });
  }

  bool count_turns(Plan& plan, uint32_t limit) const {
    const size_t backward = function_.predecessor_index(plan.loop.header, plan.loop.latch);
    Known counters;
    for (size_t edge = 1 - backward; plan.turns <= limit; edge = backward, ++plan.turns) {
      Known next;
      for (const Instruction& phi : function_.blocks[plan.loop.header].phis) {
        if (const auto bits = bits_of(phi.inputs[edge], counters)) next[phi.results[0]] = *bits;
      }
      counters = std::move(next);
      const auto holds = bits_of(function_.blocks[plan.test].condition, counters);
      if (!holds) return false;
      if ((*holds != 0 ? 0 : 1) == plan.leaving_side) return true;
    }
    return false;
  }

  const Function& function_;
  std::vector<Instruction*> definitions_;
  Dominators dominators_;
};

// Puts a copy of one whole turn, which is known not to be the last, before the loop.
void peel_turn(Function& function, const Plan& plan) {
  const auto [header, latch] = plan.loop;
  const size_t backward = function.predecessor_index(header, latch);
  const BlockId before = function.blocks[header].predecessors[1 - backward];
  const BlockId shift = function.blocks.size() - header;
  std::unordered_map<Value, Value> copies;
  const auto copy_of = [&](Value value) { return copies.contains(value) ? copies[value] : value; };
  for (const Instruction& phi : function.blocks[header].phis) copies[phi.results[0]] = phi.inputs[1 - backward];
  for (BlockId id = header; id <= latch; ++id) {
    Block block = function.blocks[id];
    if (id == header) block.phis.clear();
    if (id == plan.test) {
      block.end = Block::End::jump;
      block.successors = {block.successors[1 - plan.leaving_side]};
    }
    for (std::vector<Instruction>* list : {&block.phis, &block.code}) {
      for (Instruction& instruction : *list) {
        for (Value& input : instruction.inputs) input = copy_of(input);
        for (Value& result : instruction.results) {
          const Value original = result;
          result = copies[original] = function.new_result(function.is_wide(original));
        }
      }
    }
    block.condition = copy_of(block.condition);
    for (BlockId& source : block.predecessors) source += shift;
    for (BlockId& to : block.successors) to += id == latch ? 0 : shift;
    function.blocks.push_back(std::move(block));
  }
  function.blocks[header + shift].predecessors = {before};
  std::ranges::replace(function.blocks[before].successors, header, header + shift);
  function.blocks[header].predecessors[1 - backward] = latch + shift;
  for (Instruction& phi : function.blocks[header].phis) phi.inputs[1 - backward] = copy_of(phi.inputs[backward]);
}

// What is left of the loop is its last test.
void unroll(Function& function, const Plan& plan) {
  for (uint32_t turn = 0; turn < plan.turns; ++turn) peel_turn(function, plan);
  function.blocks[plan.test].condition = function.constant(plan.leaving_side == 0 ? 1 : 0, false);
}

bool has_cycle(const Function& function) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (std::ranges::any_of(function.blocks[id].successors, [&](BlockId to) { return to <= id; })) return true;
  }
  return false;
}

}  // namespace

bool unroll_loops(Function& function) {
  if (!has_cycle(function) || function.instruction_count() > max_unrolling_function) return false;
  const std::vector<Loop> loops = lay_out(function);
  const Planner planner(function);
  std::vector<Plan> plans;
  for (const Loop& loop : loops) {
    if (const auto plan = planner.plan(loop)) plans.push_back(*plan);
  }
  for (const Plan& plan : plans) unroll(function, plan);
  if (plans.empty()) simplify_jumps(function);
  return !plans.empty();
}

}  // namespace warpgrind::cpu::ir
