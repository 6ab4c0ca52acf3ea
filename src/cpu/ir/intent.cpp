// Tells flags, locks and tickets from data, by what the code does with them. It only marks; the race check decides.
#include <algorithm>
#include <set>

#include "cpu/base/addresses.h"
#include "cpu/ir/fates.h"
#include "cpu/ir/passes.h"
#include "cpu/program/special_registers.h"

namespace warpgrind::cpu::ir {
namespace {

using Purpose = AccessSite::Purpose;
using Action = AccessSite::Action;

// How far into the computation of an address the searches below look.
constexpr int max_depth = 8;

struct Access {
  Instruction* instruction = nullptr;
  BlockId block = 0;
  Fate fate;
  const Loop* wait = nullptr;  // The loop that it keeps turning.

  AccessSite& site() const { return instruction->memory.access; }
  Value stored() const { return instruction->inputs.back(); }
};

bool is_pythons_plain_read(const Instruction& instruction) {
  const AccessSite& access = instruction.memory.access;
  return instruction.opcode == Opcode::load && !access.is_strong() && instruction.site != nullptr &&
         instruction.site->file.ends_with(".py");
}

class IntentMarker {
 public:
  IntentMarker(Function& function, const std::vector<Loop>& loops, std::vector<Access> accesses)
      : function_(function), loops_(loops), accesses_(std::move(accesses)), fates_(function), dominators_(function) {}

  void run(std::span<Instruction* const> plain_reads) {
    for (Instruction* read : plain_reads) read->memory.access.is_replicated = is_replicated(*read);
    for (Access& access : accesses_) {
      if (access.site().seeds_swap && !is_only_seed(access))
        access.site().seeds_swap = access.site().is_widened = false;
      if (!access.site().is_strong()) continue;
      access.fate = fates_.of(*access.instruction);
      access.wait = loop_steered_by(access);
      if (access.site().action != Action::write) access.site().purpose = purpose_of_read(access);
      mark_lock(access);
    }
    for (const Access& access : accesses_) {
      if (access.site().is_volatile && access.site().action == Action::write)
        access.site().purpose = purpose_of_store(access);
    }
  }

 private:
  bool is_zero(Value value) const { return function_.is_constant(value) && function_.values[value].bits == 0; }
  bool is_nonzero(Value value) const { return function_.is_constant(value) && !is_zero(value); }

  // A plain load counts as a computation here, since unoptimised code fetches a member pointer anew at each use.
  const Instruction* computation_of(Value value) const {
    const Instruction* definition = fates_.definition(value);
    const bool computes =
        definition != nullptr && (definition->opcode == Opcode::compute ||
                                  (definition->opcode == Opcode::load && !definition->memory.access.is_strong()));
    return computes ? definition : nullptr;
  }

  bool are_equal(Value a, Value b, int depth = max_depth) const {
    if (a == b) return true;
    const Instruction* first = computation_of(a);
    const Instruction* second = computation_of(b);
    return depth != 0 && first != nullptr && second != nullptr && first->semantics == second->semantics &&
           first->immediate == second->immediate &&
           std::ranges::equal(first->inputs, second->inputs,
                              [&](Value x, Value y) { return are_equal(x, y, depth - 1); });
  }

  bool share_address(const Instruction& a, const Instruction& b) const {
    return a.accesses_memory() && b.accesses_memory() && a.immediate == b.immediate &&
           are_equal(a.inputs[0], b.inputs[0]);
  }

  bool is_invariant(Value value, const Loop& loop, int depth = max_depth) const {
    if (!loop.holds(fates_.home(value))) return true;
    const Instruction* computation = computation_of(value);
    return depth != 0 && computation != nullptr &&
           std::ranges::all_of(computation->inputs, [&](Value input) { return is_invariant(input, loop, depth - 1); });
  }

  bool is_shared_scalar(Value address) const {
    return function_.is_constant(address) && addresses::is_shared(function_.values[address].bits);
  }

  // The innermost loop whose end the access decides, and which keeps looking at one word.
  const Loop* loop_steered_by(const Access& access) const {
    const auto loop = std::ranges::find_if(loops_, [&](const Loop& candidate) {
      const auto leaves = [&](BlockId branch) {
        return candidate.holds(branch) && std::ranges::max(function_.blocks[branch].successors) > candidate.latch;
      };
      const auto looks_again = [&](const Access& other) {
        return candidate.holds(other.block) && other.site().action != Action::write &&
               is_invariant(other.instruction->inputs[0], candidate) &&
               share_address(*other.instruction, *access.instruction);
      };
      return std::ranges::any_of(access.fate.branches, leaves) && std::ranges::any_of(accesses_, looks_again);
    });
    return loop != loops_.end() ? &*loop : nullptr;
  }

  static bool is_compared_exactly(const Access& access) {
    return std::ranges::any_of(access.fate.comparisons,
                               [](const Instruction* test) { return test->semantics->rule == ShadowRule::equality; });
  }

  bool comes_from_grid_size(Value value, int depth = max_depth) const {
    if (const ValueInfo& info = function_.values[value]; info.kind == ValueInfo::Kind::special) {
      return special_register(info.index).name.starts_with("%nctaid");
    }
    const Instruction* computation = computation_of(value);
    return depth != 0 && computation != nullptr && std::ranges::any_of(computation->inputs, [&](Value input) {
             return comes_from_grid_size(input, depth - 1);
           });
  }

  // One thread often looks on behalf of its block, and leaves what it saw in a shared variable.
  bool tells_block(const Fate::End& end) const {
    return end.instruction->opcode == Opcode::store && is_shared_scalar(end.instruction->inputs[0]);
  }

  bool is_ticket(const Access& access) const {
    const auto tests_against_grid = [&](const Instruction* test) {
      return std::ranges::any_of(test->inputs, [&](Value input) { return comes_from_grid_size(input); });
    };
    return is_compared_exactly(access) || std::ranges::any_of(access.fate.comparisons, tests_against_grid) ||
           std::ranges::any_of(access.fate.ends, [&](const Fate::End& end) { return tells_block(end); });
  }

  bool is_only_tested(const Access& access) const {
    const bool is_in_loop = std::ranges::any_of(loops_, [&](const Loop& loop) {
      return loop.holds(access.block) && is_invariant(access.instruction->inputs[0], loop);
    });
    const Fate& fate = access.fate;
    return fate.is_complete && (!fate.branches.empty() || !fate.ends.empty()) &&
           std::ranges::all_of(
               fate.ends, [&](const Fate::End& end) { return tells_block(end) && (end.is_verdict || is_in_loop); });
  }

  static bool swaps(const Access& access) {
    return access.instruction->is(&Effect::compares) || access.instruction->is(&Effect::exchanges);
  }

  Purpose purpose_of_read(const Access& access) const {
    if (access.site().counts && !is_zero(access.stored())) return is_ticket(access) ? Purpose::ticket : Purpose::data;
    const bool is_tested = is_only_tested(access);
    if (access.wait != nullptr || (swaps(access) && (is_tested || !access.fate.branches.empty()))) return Purpose::wait;
    return is_tested ? Purpose::test : Purpose::data;
  }

  void mark_lock(const Access& access) const {
    AccessSite& site = access.site();
    site.unlocks = (swaps(access) || site.action == Action::write) && is_zero(access.stored());
    if (!swaps(access) || site.unlocks || site.acquires || site.purpose != Purpose::wait) return;
    site.locks = access.instruction->is(&Effect::compares) ? is_zero(access.instruction->inputs[2])
                                                           : is_nonzero(access.stored());
  }

  bool waits_for_constant(const Access& wait) const {
    return wait.site().is_volatile && std::ranges::any_of(wait.fate.comparisons, [&](const Instruction* test) {
             return test->semantics->rule == ShadowRule::equality && function_.is_constant(test->inputs[1]);
           });
  }

  Purpose purpose_of_store(const Access& store) const {
    std::vector<const Access*> same_word;
    for (const Access& other : accesses_) {
      if (share_address(*other.instruction, *store.instruction)) same_word.push_back(&other);
    }
    const auto any = [&](auto test) {
      return std::ranges::any_of(same_word, [&](const Access* other) { return test(*other); });
    };
    const auto is_awaited = [&](const Access& wait) {
      return wait.wait != nullptr && store.block > wait.wait->latch &&
             dominators_.dominates(wait.wait->header, store.block);
    };
    // An update loses others unless the thread has waited for its very turn.
    const bool is_update = any([&](const Access& read) {
      return std::ranges::count(read.fate.ends, store.instruction, &Fate::End::instruction) != 0;
    });
    if (is_update) {
      return any([&](const Access& wait) { return is_awaited(wait) && is_compared_exactly(wait); }) ? Purpose::signal
                                                                                                    : Purpose::data;
    }
    const auto releases = [&](const Access& later) {
      return later.site().unlocks && dominators_.dominates(store.block, later.block) &&
             (later.block != store.block || later.instruction > store.instruction);
    };
    if (is_nonzero(store.stored()) &&
        any([&](const Access& wait) { return is_awaited(wait) && waits_for_constant(wait); }) && any(releases))
      return Purpose::claim;
    return any([](const Access& other) { return other.site().purpose == Purpose::wait; }) ? Purpose::signal
                                                                                          : Purpose::data;
  }

  // Whether the branch guards nothing that others could notice but these accesses.
  template <class Test>
  bool guards_only(BlockId branch, const Test& is_allowed) const {
    const auto is_harmless = [&](const Instruction& instruction) {
      if (instruction.opcode == Opcode::store) {
        return function_.is(instruction.inputs[0], ValueInfo::Kind::local_address) ||
               function_.is(instruction.inputs[0], ValueInfo::Kind::argument) || is_allowed(instruction);
      }
      if (instruction.opcode == Opcode::effect && instruction.accesses_memory()) return is_allowed(instruction);
      return !instruction.is_call() && !instruction.is(&Effect::prints);
    };
    std::set<BlockId> ahead;
    for (BlockId id = branch;; id = ahead.extract(ahead.begin()).value()) {
      const Block& block = function_.blocks[id];
      if (id != branch && !std::ranges::all_of(block.code, is_harmless)) return false;
      if (block.successors.empty()) ahead.insert(no_block);
      std::ranges::copy_if(block.successors, std::inserter(ahead, ahead.end()),
                           [&](BlockId next) { return next > id; });
      if (ahead.size() <= 1) return true;
    }
  }

  // Whether no thread's number goes into it.
  bool is_same_in_block(Value value, std::set<Value>& seen) const {
    if (!seen.insert(value).second) return true;
    if (const ValueInfo& info = function_.values[value]; info.kind == ValueInfo::Kind::special) {
      const std::string_view name = special_register(info.index).name;
      return name.starts_with("%ctaid") || name.starts_with("%nctaid");
    }
    const Instruction* definition = fates_.definition(value);
    if (definition == nullptr) return true;
    return (computation_of(value) != nullptr || definition->opcode == Opcode::phi) &&
           std::ranges::all_of(definition->inputs, [&](Value input) { return is_same_in_block(input, seen); });
  }

  bool is_at_one_address(const Instruction& access) const {
    std::set<Value> seen;
    return is_same_in_block(access.inputs[0], seen) && !is_shared_scalar(access.inputs[0]);
  }

  // Triton leaves the write of a scalar to the first thread, so what the others have read then goes nowhere.
  bool is_replicated(const Instruction& read) const {
    if (!is_at_one_address(read)) return false;
    const auto writes_scalar = [&](const Instruction& other) {
      return other.accesses_memory() && other.memory.access.writes() && is_at_one_address(other);
    };
    const Fate fate = fates_.of(read);
    return fate.is_complete &&
           std::ranges::all_of(fate.ends, [&](const Fate::End& end) { return writes_scalar(*end.instruction); }) &&
           std::ranges::all_of(fate.branches, [&](BlockId branch) { return guards_only(branch, writes_scalar); });
  }

  bool is_only_seed(const Access& seed) const {
    const auto is_its_swap = [&](const Instruction* other) {
      return other != nullptr && other->is(&Effect::compares) && share_address(*other, *seed.instruction);
    };
    const bool has_loop = std::ranges::any_of(accesses_, [&](const Access& swap) {
      return is_its_swap(swap.instruction) &&
             std::ranges::any_of(loops_, [&](const Loop& loop) { return loop.holds(swap.block); });
    });
    // Where the seed merges with what a swap gave back, a stale value only costs another turn.
    const Fate fate = fates_.of(*seed.instruction, [&](const Instruction& use) {
      return is_its_swap(&use) || (use.opcode == Opcode::phi && std::ranges::any_of(use.inputs, [&](Value input) {
                                     return comes_from(input, is_its_swap);
                                   }));
    });
    const auto swaps_it = [&](const Instruction& other) {
      return other.opcode == Opcode::effect && share_address(other, *seed.instruction);
    };
    return has_loop && fate.ends.empty() &&
           std::ranges::all_of(fate.branches, [&](BlockId branch) { return guards_only(branch, swaps_it); });
  }

  template <class Test>
  bool comes_from(Value value, const Test& test, int depth = max_depth / 2) const {
    const Instruction* definition = fates_.definition(value);
    if (definition == nullptr || test(definition)) return definition != nullptr;
    return depth != 0 && (definition->opcode == Opcode::phi || definition->opcode == Opcode::compute) &&
           std::ranges::any_of(definition->inputs, [&](Value input) { return comes_from(input, test, depth - 1); });
  }

  Function& function_;
  const std::vector<Loop>& loops_;
  std::vector<Access> accesses_;
  Fates fates_;
  Dominators dominators_;
};

}  // namespace

void mark_intent(Function& function, const std::vector<Loop>& loops) {
  std::vector<Access> accesses;
  std::vector<Instruction*> plain_reads;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (Instruction& instruction : function.blocks[id].code) {
      const AccessSite& site = instruction.memory.access;
      if (instruction.accesses_memory() && (site.is_strong() || site.seeds_swap))
        accesses.push_back({&instruction, id});
      if (is_pythons_plain_read(instruction)) plain_reads.push_back(&instruction);
    }
  }
  if (!accesses.empty() || !plain_reads.empty()) IntentMarker(function, loops, std::move(accesses)).run(plain_reads);
}

}  // namespace warpgrind::cpu::ir
