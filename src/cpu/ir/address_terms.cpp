// Copies out the index arithmetic of a kernel, so that a launch can reason about it once the sizes are known.
#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "cpu/base/addresses.h"
#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

using Bound = AddressTerms::Bound;
using Id = AddressTerms::Id;
using Term = AddressTerms::Term;
using Kind = Term::Kind;

// These keep the work of a launch small.
constexpr size_t max_accesses = 256;
constexpr size_t max_tracing_steps = 128;
constexpr size_t max_bounds = 12;
constexpr uint32_t max_depth = 48;

Kind kind_of(Role role) {
  switch (role) {
    case Role::add: return Kind::add;
    case Role::subtract: return Kind::subtract;
    case Role::multiply: return Kind::multiply;
    case Role::shift_left: return Kind::shift_left;
    case Role::shift_right: return Kind::shift_right;
    case Role::bit_and: return Kind::bit_and;
    case Role::divide: return Kind::divide;
    case Role::remainder: return Kind::remainder;
    case Role::sign_extend:
    case Role::zero_extend: return Kind::extend;
    case Role::truncate: return Kind::truncate;
    default: return Kind::unknown;
  }
}

class Describer {
 public:
  Describer(Function& function, const std::vector<Loop>& loops)
      : function_(function),
        loops_(loops),
        definitions_(function.definitions()),
        dominators_(function),
        tiers_(find_tiers(function)) {}

  AddressTerms run() && {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      for (const Instruction& instruction : function_.blocks[id].code) {
        if (instruction.accesses_memory() && !describe(instruction, id)) return {};
      }
    }
    // The tests of one loop may bring the counters of others in.
    for (size_t number = 0; number < counted_.size(); ++number) {
      const Loop loop = counted_[number];
      std::vector<Bound> bounds = bounds_at(loop.latch, loop.header);
      result_.loops[number] = std::move(bounds);
    }
    return std::move(result_);
  }

 private:
  // False where it may reach any allocation.
  bool describe(const Instruction& access, BlockId block) {
    const MemoryForm& form = access.memory;
    if (form.space == ptx::Space::shared || form.space == ptx::Space::local) return true;
    PointerSources sources = sources_of(access, function_, definitions_, max_tracing_steps);
    // A texture fetch has no address until it runs.
    const bool is_fetch = access.opcode == Opcode::effect && function_.values[access.inputs[0]] == no_address;
    if (sources.anywhere || is_fetch || result_.accesses.size() == max_accesses) return false;
    std::erase_if(sources.addresses, addresses::is_shared);
    if (sources.addresses.empty() && sources.parameter_offsets.empty()) return true;
    const bool is_ordinary = access.opcode != Opcode::effect && !form.access.is_strong() && !form.access.seeds_swap &&
                             !form.access.non_coherent && form.enclosing_word == 0;
    result_.accesses.push_back({std::move(sources), term_of(access.inputs[0], 0), access.immediate, form.access.width,
                                form.access.writes(), is_ordinary, bounds_at(block, 0)});
    return true;
  }

  // From the branches that lead to `block`, as far up as `top`.
  std::vector<Bound> bounds_at(BlockId block, BlockId top) {
    std::vector<Bound> bounds;
    for (; block != top && bounds.size() < max_bounds; block = dominators_.parent(block)) {
      const std::vector<BlockId>& sources = function_.blocks[block].predecessors;
      if (sources.size() != 1) continue;
      const Block& test = function_.blocks[sources[0]];
      if (test.end == Block::End::branch) add_bounds(test.condition, test.successors[0] == block, bounds, 0);
    }
    std::ranges::reverse(bounds);
    return bounds;
  }

  void add_bounds(Value condition, bool holds, std::vector<Bound>& bounds, uint32_t depth) {
    constexpr uint32_t max_nesting = 4;
    const Instruction* test = definitions_[condition];
    if (test == nullptr || test->opcode != Opcode::compute || test->results[0] != condition || depth > max_nesting)
      return;
    if (test->role == Role::negate_predicate || test->role == (holds ? Role::both : Role::either)) {
      for (const Value part : test->inputs)
        add_bounds(part, holds != (test->role == Role::negate_predicate), bounds, depth + 1);
      return;
    }
    const auto add = [&](size_t smaller, bool is_strict) {
      const Bound bound{term_of(test->inputs[smaller], 0), term_of(test->inputs[1 - smaller], 0),
                        static_cast<uint8_t>(is_strict), ptx::is_signed(test->semantics->inputs[0])};
      if (bound.left != 0 && bound.right != 0) bounds.push_back(bound);
    };
    if (test->role == Role::less || test->role == Role::less_or_equal) {
      add(holds ? 0 : 1, holds == (test->role == Role::less));
    } else if (test->role == Role::greater || test->role == Role::greater_or_equal) {
      add(holds ? 1 : 0, holds == (test->role == Role::greater));
    } else if (test->role == (holds ? Role::equal : Role::unequal)) {
      add(0, false);
      add(1, false);
    }
  }

  Id add(const Term& term) {
    result_.terms.push_back(term);
    return result_.terms.size() - 1;
  }
  Id combine(Kind kind, bool wide, Id left, Id right, bool is_signed = false) {
    return kind == Kind::unknown || left == 0 || right == 0 ? 0 : add({kind, wide, is_signed, left, right});
  }

  Id term_of(Value value, uint32_t depth) {
    if (depth > max_depth) return 0;
    // A value that depends on itself in some other way than as a counter finds this entry still unknown.
    if (const auto [known, is_new] = terms_.try_emplace(value, 0); !is_new) return known->second;
    const ValueInfo info = function_.values[value];
    const auto leaf = [&](Kind kind) { return add({kind, info.wide, false, 0, 0, info.index, info.bits}); };
    Id id = 0;
    if (info.kind == ValueInfo::Kind::constant) id = leaf(Kind::constant);
    if (info.kind == ValueInfo::Kind::parameter) id = leaf(Kind::parameter);
    if (info.kind == ValueInfo::Kind::special) id = leaf(Kind::special);
    const Instruction* definition = definitions_[value];
    if (definition != nullptr && definition->opcode == Opcode::phi) return counter_of(*definition, depth + 1);
    if (definition != nullptr && definition->opcode == Opcode::compute) id = computed(*definition, depth + 1);
    return terms_[value] = id;
  }

  Id computed(const Instruction& instruction, uint32_t depth) {
    const Role role = instruction.role;
    const bool wide = function_.is_wide(instruction.results[0]);
    const auto input = [&](size_t index) { return term_of(instruction.inputs[index], depth); };
    if (role == Role::multiply_add)
      return combine(Kind::add, wide, combine(Kind::multiply, wide, input(0), input(1)), input(2));
    if (role == Role::multiply_wide_signed || role == Role::multiply_wide_unsigned) {
      const auto widened = [&](Id id) {
        return combine(Kind::extend, true, id, id, role == Role::multiply_wide_signed);
      };
      return combine(Kind::multiply, true, widened(input(0)), widened(input(1)));
    }
    if (kind_of(role) == Kind::unknown) return 0;
    return combine(kind_of(role), wide, input(0), input(instruction.inputs.size() - 1), role == Role::sign_extend);
  }

  Id counter_of(const Instruction& phi, uint32_t depth) {
    const Value value = phi.results[0];
    const auto loop = std::ranges::find_if(loops_, [&](const Loop& each) {
      return std::ranges::any_of(function_.blocks[each.header].phis, [&](const auto& own) { return &own == &phi; });
    });
    if (loop == loops_.end() || phi.inputs.size() != 2 || !dominators_.dominates(loop->header, loop->latch)) return 0;
    const size_t backward = function_.predecessor_index(loop->header, loop->latch);
    const Instruction* next = definitions_[phi.inputs[backward]];
    if (next == nullptr || next->role != Role::add || std::ranges::count(next->inputs, value) != 1) return 0;
    const Value increment = next->inputs[next->inputs[0] == value ? 1 : 0];
    if (tiers_[increment] != Tier::launch) return 0;
    const Id first = term_of(phi.inputs[1 - backward], depth);
    const Id step = term_of(increment, depth);
    const bool is_new = !loop_numbers_.contains(loop->header);
    if (first == 0 || step == 0 || (is_new && result_.loops.size() == AddressTerms::max_loops)) return 0;
    const uint32_t number = loop_numbers_.try_emplace(loop->header, result_.loops.size()).first->second;
    const Id id = terms_[value] = add({Kind::counter, function_.is_wide(value), false, first, step, number});
    if (is_new) {
      result_.loops.emplace_back();
      counted_.push_back(*loop);
    }
    return id;
  }

  static constexpr ValueInfo no_address{ValueInfo::Kind::constant, true};

  Function& function_;
  const std::vector<Loop>& loops_;
  std::vector<Instruction*> definitions_;
  Dominators dominators_;
  std::vector<Tier> tiers_;
  std::unordered_map<Value, Id> terms_;
  std::unordered_map<BlockId, uint32_t> loop_numbers_;
  std::vector<Loop> counted_;  // By number.
  AddressTerms result_;
};

}  // namespace

AddressTerms describe_addresses(Function& function, const std::vector<Loop>& loops) {
  return Describer(function, loops).run();
}

}  // namespace warpgrind::cpu::ir
