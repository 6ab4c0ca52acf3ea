// Running a computation early is harmless even where no thread would have reached it: it cannot trap, and an
// undefined result is reported only where it is used.
#include <algorithm>
#include <array>
#include <utility>

#include "cpu/ir/passes.h"
#include "cpu/program/special_registers.h"

namespace warpgrind::cpu::ir {
namespace {

// Every hoisted value keeps a register to itself, and too many would push a block's working set out of the cache.
constexpr size_t max_hoisted_per_tier = 192;
constexpr size_t max_hoisted_per_loop = 24;

bool is_movable(const Instruction& instruction) {
  return instruction.opcode == Opcode::compute && !instruction.semantics->warp_wide;
}

Tier tier_of_leaf(const ValueInfo& info) {
  switch (info.kind) {
    case ValueInfo::Kind::constant:
    case ValueInfo::Kind::parameter: return Tier::launch;
    case ValueInfo::Kind::special: return special_register(info.index).tier;
    default: return Tier::varying;
  }
}

Tier combine(Tier a, Tier b) {
  if (a == Tier::launch || a == b) return b;
  return b == Tier::launch ? a : Tier::varying;
}

std::vector<Tier> tiers_of_leaves(const Function& function) {
  std::vector<Tier> tiers(function.values.size());
  std::ranges::transform(function.values, tiers.begin(), tier_of_leaf);
  return tiers;
}

Tier tier_of(const Instruction& instruction, const Function& function, const std::vector<Tier>& tiers) {
  // A division may make an undefined value, which only a warp's own registers can hold.
  if (!is_movable(instruction) || may_divide_by_zero(function, instruction)) return Tier::varying;
  if (function.keeps_floats_in_place && ptx::element_type_of(instruction.semantics->results[0]).is_floating())
    return Tier::varying;
  Tier tier = Tier::launch;
  for (const Value input : instruction.inputs) tier = combine(tier, tiers[input]);
  return tier;
}

}  // namespace

std::vector<Tier> find_tiers(Function& function) {
  std::vector<Tier> tiers = tiers_of_leaves(function);
  function.for_each_instruction([&](const Instruction& instruction) {
    const Tier tier = tier_of(instruction, function, tiers);
    for (const Value result : instruction.results) tiers[result] = tier;
  });
  return tiers;
}

Hoisted hoist_invariants(Function& function, bool enabled) {
  Hoisted hoisted{tiers_of_leaves(function)};
  if (!enabled) return hoisted;
  std::array<size_t, 3> counts{};
  function.for_each_instruction([&](Instruction& instruction) {
    const Tier tier = tier_of(instruction, function, hoisted.tiers);
    if (tier == Tier::varying || ++counts[static_cast<size_t>(tier)] > max_hoisted_per_tier) return;
    for (const Value result : instruction.results) hoisted.tiers[result] = tier;
    hoisted.code.push_back(std::exchange(instruction, {}));
  });
  function.sweep_removed();
  return hoisted;
}

void hoist_out_of_loops(Function& function, const std::vector<Loop>& loops) {
  const Dominators dominators(function);
  std::vector<BlockId> home(function.values.size(), no_block);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const auto* list : {&function.blocks[id].phis, &function.blocks[id].code}) {
      for (const Instruction& instruction : *list) {
        for (const Value result : instruction.results) home[result] = id;
      }
    }
  }
  for (const Loop& loop : loops) {
    const BlockId before = dominators.parent(loop.header);
    const auto invariant = [&](Value input) {
      if (home[input] == no_block) return !function.is(input, ValueInfo::Kind::undefined);
      return dominators.dominates(home[input], before);
    };
    size_t moved = 0;
    for (BlockId id = loop.header; id <= loop.latch; ++id) {
      if (!dominators.dominates(loop.header, id) || !dominators.dominates(id, loop.latch)) continue;
      for (Instruction& instruction : function.blocks[id].code) {
        if (!is_movable(instruction) || !std::ranges::all_of(instruction.inputs, invariant)) continue;
        if (++moved > max_hoisted_per_loop) break;
        for (const Value result : instruction.results) home[result] = before;
        function.blocks[before].code.push_back(std::exchange(instruction, {}));
      }
    }
  }
  function.sweep_removed();
}

}  // namespace warpgrind::cpu::ir
