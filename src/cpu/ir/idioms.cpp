// What the checks need to know about the intent of some code, and can read only from its shape.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "cpu/ir/choices.h"
#include "cpu/ir/passes.h"
#include "cpu/program/barrier_form.h"

namespace warpgrind::cpu::ir {
namespace {

// The compiler fills the argument buffer right before the call, in the same block.
std::shared_ptr<OpNotes> find_arguments(const Function& function, const std::vector<Instruction>& code, size_t call,
                                        bool is_debug_code) {
  auto notes = std::make_shared<OpNotes>();
  const ValueInfo& buffer = function.values[code[call].inputs[1]];
  notes->printf_arguments_known = buffer.kind == ValueInfo::Kind::constant && buffer.bits == 0;
  if (buffer.kind != ValueInfo::Kind::local_address) return notes;
  std::map<uint32_t, PrintfArgument> arguments;
  for (size_t at = call; at-- > 0 && !(code[at].opcode == Opcode::effect && code[at].effect->prints);) {
    const Instruction& store = code[at];
    if (store.opcode != Opcode::store) continue;
    const ValueInfo& target = function.values[store.inputs[0]];
    if (target.kind != ValueInfo::Kind::local_address || target.index != buffer.index) continue;
    const uint32_t size = store.memory.access.value_width;
    for (uint32_t i = 0; i < store.memory.value_count(); ++i) {
      const auto offset = static_cast<uint32_t>(target.bits + store.immediate - buffer.bits + uint64_t{i} * size);
      // A double is stored as an integer of the same bits if it is a constant, or if optimised code only moves it.
      const bool unclear = size == 8 && (!is_debug_code || function.is_constant(store.inputs[2 + i]));
      using enum PrintfArgument::Class;
      arguments.try_emplace(offset, PrintfArgument{offset, size,
                                                   store.floating ? floating
                                                   : unclear      ? unknown
                                                                  : integer});
    }
  }
  for (const auto& [offset, argument] : arguments) notes->printf_arguments.push_back(argument);
  notes->printf_arguments_known = arguments.contains(0);
  return notes;
}

bool reads_target_of(const Instruction& read, const Instruction& swap) {
  return read.accesses_memory() && !read.results.empty() && read.inputs[0] == swap.inputs[0] &&
         read.immediate == swap.immediate;
}

void mark_as_seed(Instruction& read) { read.memory.access.seeds_swap = !read.memory.access.atomic; }

// Gives whether the swap expects anything that was read at its address.
bool mark_seeds(const Instruction& swap, const std::vector<Instruction*>& definitions) {
  bool found = false;
  constexpr size_t max_steps = 64;
  std::vector<Value> pending{swap.inputs[2]};
  std::set<Value> seen;
  while (!pending.empty() && seen.size() < max_steps) {
    const Value value = pending.back();
    pending.pop_back();
    Instruction* source = definitions[value];
    if (source == nullptr || !seen.insert(value).second) continue;
    if (source->opcode == Opcode::phi || source->opcode == Opcode::compute) {
      pending.insert(pending.end(), source->inputs.begin(), source->inputs.end());
    } else if (reads_target_of(*source, swap)) {
      mark_as_seed(*source);
      found = true;
    }
  }
  return found;
}

// The `b` of `a - b`, which unoptimised code computes as `a + -b`.
Value subtrahend_of(const Instruction* difference, const std::vector<Instruction*>& definitions) {
  if (difference == nullptr) return no_value;
  if (difference->role == Role::subtract) return difference->inputs[1];
  const Instruction* term = difference->role == Role::add ? definitions[difference->inputs[1]] : nullptr;
  return term != nullptr && term->semantics == &known_semantics("neg.s64", 1) ? term->inputs[0] : no_value;
}

// The `p` of `p & ~low_bits` or `p - (p & low_bits)`, unless `p` is being rounded up.
Value rounded_down_from(Value address, uint64_t low_bits, const Function& function,
                        const std::vector<Instruction*>& definitions) {
  const auto with_constant = [&](Value value, Role role, uint64_t constant) {
    const Instruction* definition = definitions[value];
    const bool fits = definition != nullptr && definition->role == role &&
                      function.is_constant(definition->inputs[1]) &&
                      function.values[definition->inputs[1]].bits == constant;
    return fits ? definition->inputs[0] : no_value;
  };
  Value pointer = with_constant(address, Role::bit_and, ~low_bits);
  if (const Value subtracted = subtrahend_of(definitions[address], definitions)) {
    pointer = with_constant(subtracted, Role::bit_and, low_bits);
    if (pointer != definitions[address]->inputs[0]) return no_value;
  }
  return with_constant(pointer, Role::add, low_bits) == no_value ? pointer : no_value;
}

}  // namespace

void note_printf_arguments(Function& function, bool is_debug_code) {
  for (Block& block : function.blocks) {
    for (size_t at = 0; at < block.code.size(); ++at) {
      Instruction& call = block.code[at];
      if (call.opcode == Opcode::effect && call.effect->prints)
        call.notes = find_arguments(function, block.code, at, is_debug_code);
    }
  }
}

void mark_seeds_of_swaps(Function& function) {
  const std::vector<Instruction*> definitions = function.definitions();
  function.for_each_instruction([&](Instruction& swap) {
    if (!swap.is(&Effect::compares) || !mark_seeds(swap, definitions)) return;
    swap.compares_with_itself = true;
    const std::array outcome{swap.results[0], swap.inputs[2]};
    bool is_earlier = true;
    function.for_each_instruction([&](Instruction& other) {
      // A look that spares the loop, as in `if (*highest >= value) return;`, belongs to the same idiom.
      is_earlier &= &other != &swap;
      if (is_earlier && reads_target_of(other, swap)) mark_as_seed(other);
      other.compares_with_itself |= other.opcode == Opcode::compute && other.semantics->rule == ShadowRule::equality &&
                                    std::ranges::is_permutation(other.inputs, outcome);
    });
  });
}

void narrow_widened_atomics(Function& function) {
  const std::vector<Instruction*> definitions = function.definitions();
  function.for_each_instruction([&](Instruction& instruction) {
    MemoryForm& form = instruction.memory;
    AccessSite& access = form.access;
    if (!instruction.accesses_memory() || !(access.atomic || access.seeds_swap) ||
        access.action == AccessSite::Action::write)
      return;
    if (instruction.immediate != 0 || form.signed_value || (access.width != 2 && access.width != 4)) return;
    const Value pointer = rounded_down_from(instruction.inputs[0], access.width - 1, function, definitions);
    if (pointer == no_value) return;
    instruction.inputs[0] = pointer;
    form.enclosing_word = access.width;
    access.is_widened = true;
    access.width = access.value_width = 1;
  });
}

std::vector<bool> find_decisive_values(Function& function, const std::vector<Loop>& loops, bool always_in_loop) {
  std::vector<bool> in_loop(function.blocks.size(), always_in_loop);
  for (const Loop& loop : loops) std::fill(in_loop.begin() + loop.header, in_loop.begin() + loop.latch + 1, true);
  // A wait that backs off branches on the time only to choose how long to sleep.
  const ChoiceFinder choices(function, ChoiceFinder::Time::may_pass);
  std::unordered_multimap<Value, Value> choosers;
  std::vector<Value> pending;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    if (!in_loop[id]) continue;
    if (block.end == Block::End::branch) {
      const std::optional<Choice> choice = choices.find(id);
      if (!choice) pending.push_back(block.condition);
      for (size_t i = 0; choice && i < choice->outcomes.size(); ++i)
        choosers.emplace(choice->outcomes[i], block.condition);
    }
    for (const Instruction& instruction : block.code) {
      for (size_t i = 0; instruction.opcode != Opcode::compute && i < instruction.inputs.size(); ++i) {
        if (!instruction.is(&Effect::is_barrier) || i != BarrierForm::turn_input)
          pending.push_back(instruction.inputs[i]);
      }
    }
  }
  const std::vector<Instruction*> definitions = function.definitions();
  std::vector<bool> decisive(function.values.size());
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (decisive[value] || definitions[value] == nullptr) continue;
    decisive[value] = true;
    for (auto [chooser, end] = choosers.equal_range(value); chooser != end; ++chooser)
      pending.push_back(chooser->second);
    pending.insert(pending.end(), definitions[value]->inputs.begin(), definitions[value]->inputs.end());
  }
  return decisive;
}

bool polls(const Function& function, Loop loop, const std::vector<bool>& decisive) {
  for (BlockId id = loop.header; id <= loop.latch; ++id) {
    for (const Instruction& instruction : function.blocks[id].code) {
      if (instruction.effect != nullptr && instruction.effect->polls) return true;
      const AccessSite& access = instruction.memory.access;
      if (instruction.accesses_memory() && access.is_strong() &&
          std::ranges::any_of(instruction.results, [&](Value result) { return decisive[result]; })) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace warpgrind::cpu::ir
