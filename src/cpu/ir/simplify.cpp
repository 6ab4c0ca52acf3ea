#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "cpu/base/addresses.h"
#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

using Kind = ValueInfo::Kind;

struct Computation {
  static constexpr size_t max_inputs = 4;

  const Semantics* semantics = nullptr;
  std::array<Value, max_inputs> inputs{};

  bool operator==(const Computation&) const = default;
};

struct HashComputation {
  size_t operator()(const Computation& computation) const {
    auto hash = reinterpret_cast<size_t>(computation.semantics);
    for (const Value input : computation.inputs) hash = hash * 0x9E37'79B9'7F4A'7C15 + input;
    return hash;
  }
};

class Folder {
 public:
  explicit Folder(Function& function)
      : function_(function), definitions_(function.definitions()), dominators_(function) {}

  void run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      for (Instruction& phi : block.phis) fold_phi(phi);
      for (Instruction& instruction : block.code) {
        for (Value& input : instruction.inputs) input = function_.resolve(input);
        if (instruction.opcode == Opcode::compute) fold_computation(instruction, id);
        if (instruction.accesses_memory()) fold_access(instruction);
      }
      if (block.end == Block::End::branch) fold_condition(block);
    }
    function_.apply_replacements();
  }

 private:
  void become(Instruction& instruction, Value value) {
    function_.replace(instruction.results[0], value);
    instruction.opcode = Opcode::removed;
  }

  // The input of the computation in this role that defines `value`, if there is one.
  Value source_of(Value value, Role role) const {
    const Instruction* definition = value < definitions_.size() ? definitions_[value] : nullptr;
    return definition != nullptr && definition->role == role ? function_.resolve(definition->inputs[0]) : no_value;
  }

  // The other bits of the value's register are zero, and defined.
  uint64_t possible_bits(Value value) const {
    const uint64_t all = function_.is_wide(value) ? UINT64_MAX : UINT32_MAX;
    const Instruction* definition = value < definitions_.size() ? definitions_[value] : nullptr;
    if (definition == nullptr) return all;
    if (definition->role == Role::zero_extend) return possible_bits(function_.resolve(definition->inputs[0]));
    if (definition->role == Role::keep_low_byte) return UINT8_MAX;
    if (definition->role == Role::keep_low_half) return UINT16_MAX;
    const bool unsigned_load = definition->opcode == Opcode::load && !definition->memory.signed_value;
    return unsigned_load ? UINT64_MAX >> (64 - 8 * definition->memory.access.value_width) : all;
  }

  // An undefined input counts like any other, so that a variable which is set on only some paths stays so.
  void fold_phi(Instruction& phi) {
    Value only = no_value;
    for (Value& input : phi.inputs) {
      input = function_.resolve(input);
      if (input == phi.results[0] || input == only) continue;
      if (only != no_value) return;
      only = input;
    }
    become(phi, only);
  }

  void fold_condition(Block& block) {
    block.condition = function_.resolve(block.condition);
    while (const Value negated = source_of(block.condition, Role::negate_predicate)) {
      block.condition = negated;
      std::swap(block.successors[0], block.successors[1]);
    }
  }

  void fold_access(Instruction& access) {
    const ValueInfo base = function_.values[access.inputs[0]];
    if (access.opcode != Opcode::load || base.kind != Kind::constant) return;
    const uint64_t offset = base.bits + access.immediate - addresses::parameters;
    const uint32_t width = access.memory.access.value_width;
    if (offset >= function_.parameter_bytes || offset + access.memory.access.width > function_.parameter_bytes) return;
    for (uint32_t i = 0; i < access.results.size(); ++i) {
      const uint64_t form = Seed::parameter_form(width, access.memory.signed_value);
      const auto at = static_cast<uint32_t>(offset + uint64_t{i} * width);
      function_.replace(access.results[i], function_.leaf({Kind::parameter, width == 8, at, form}));
    }
    access.opcode = Opcode::removed;
  }

  void fold_computation(Instruction& instruction, BlockId block) {
    if (instruction.semantics->warp_wide || instruction.results.size() != 1) return;
    if (instruction.inputs.size() > Computation::max_inputs) return;
    Value same = fold_constants(instruction);
    if (same == no_value) same = apply_identities(instruction);
    if (same == no_value) same = find_earlier(instruction, block);
    if (same != no_value) become(instruction, same);
  }

  Value fold_constants(const Instruction& instruction) {
    const auto bits = evaluate(instruction, [&](Value input) {
      return function_.is_constant(input) ? std::optional(function_.values[input].bits) : std::nullopt;
    });
    return bits ? function_.constant(*bits, function_.is_wide(instruction.results[0])) : no_value;
  }

  Value apply_identities(Instruction& instruction) {
    std::vector<Value>& inputs = instruction.inputs;
    const Role role = instruction.role;
    if (role == Role::negate_predicate) return source_of(inputs[0], role);
    if (role == Role::truncate) {
      const Value narrow = source_of(inputs[0], Role::zero_extend);
      return narrow != no_value ? narrow : source_of(inputs[0], Role::sign_extend);
    }
    if (role == Role::keep_low_byte || role == Role::keep_low_half) {
      return possible_bits(inputs[0]) <= (role == Role::keep_low_byte ? UINT8_MAX : UINT16_MAX) ? inputs[0] : no_value;
    }
    if (role == Role::select && function_.is_constant(inputs[2])) {
      return inputs[function_.values[inputs[2]].bits != 0 ? 0 : 1];
    }
    const bool commutes = role == Role::add || role == Role::multiply || role == Role::bit_or || role == Role::bit_and;
    if (commutes && function_.is_constant(inputs[0])) std::swap(inputs[0], inputs[1]);
    if (inputs.size() != 2 || !function_.is_constant(inputs[1])) return no_value;
    return apply_constant(role, inputs[0], function_.values[inputs[1]].bits);
  }

  Value apply_constant(Role role, Value value, uint64_t constant) {
    const bool zero_is_neutral = role == Role::add || role == Role::subtract || role == Role::bit_or ||
                                 role == Role::shift_left || role == Role::shift_right;
    if ((zero_is_neutral && constant == 0) || (role == Role::multiply && constant == 1)) return value;
    if (role == Role::bit_and && (possible_bits(value) & ~constant) == 0) return value;
    ValueInfo address = function_.values[value];
    if (address.kind != Kind::local_address) return no_value;
    // The compiler writes `or` for an addition that the object's alignment keeps from carrying.
    if (role == Role::bit_or && constant <= UINT32_MAX) {
      address.bits |= constant;
    } else if (role == Role::add) {
      address.bits += constant;
    } else {
      return no_value;
    }
    return function_.leaf(address);
  }

  Value find_earlier(const Instruction& instruction, BlockId block) {
    Computation key{instruction.semantics};
    std::ranges::copy(instruction.inputs, key.inputs.begin());
    auto& [value, where] = seen_[key];
    if (value != no_value && dominators_.dominates(where, block)) return value;
    value = instruction.results[0];
    where = block;
    return no_value;
  }

  Function& function_;
  std::vector<Instruction*> definitions_;
  Dominators dominators_;
  std::unordered_map<Computation, std::pair<Value, BlockId>, HashComputation> seen_;
};

bool is_removable(const Instruction& instruction) {
  if (instruction.opcode == Opcode::compute) return !instruction.semantics->warp_wide;
  return instruction.opcode == Opcode::phi || instruction.opcode == Opcode::removed;
}

}  // namespace

// Runs the instruction's own handler, so that folding cannot disagree with executing.
std::optional<uint64_t> evaluate(const Instruction& instruction,
                                 const std::function<std::optional<uint64_t>(Value)>& bits_of) {
  if (instruction.opcode != Opcode::compute || instruction.semantics->warp_wide) return std::nullopt;
  if (instruction.results.size() != 1 || instruction.inputs.size() > Computation::max_inputs) return std::nullopt;
  const Semantics& semantics = *instruction.semantics;
  std::array<uint64_t, Computation::max_inputs> inputs{};
  for (size_t i = 0; i < instruction.inputs.size(); ++i) {
    const std::optional<uint64_t> bits = bits_of(instruction.inputs[i]);
    if (!bits) return std::nullopt;
    inputs[i] = *bits;
  }
  if (semantics.rule == ShadowRule::divide && inputs[1] == 0) return std::nullopt;
  alignas(64) std::array<std::array<uint64_t, warp_size>, Computation::max_inputs + 1> scratch{};
  Op op{.immediate = semantics.immediate};
  op.all_slots = op.slots.data();
  for (size_t i = 0; i < instruction.inputs.size(); ++i) {
    scratch[i + 1][0] = inputs[i];
    op.slots[i + 1] = static_cast<Slot>((i + 1) * sizeof scratch[0]);
  }
  Registers registers{.frame = reinterpret_cast<std::byte*>(scratch.data()), .active = lane_bit(0)};
  semantics.run[static_cast<size_t>(SimdLevel::baseline)](&op, registers);
  return scratch[0][0];
}

void remove_dead_code(Function& function) {
  function.sweep_removed();
  const std::vector<Instruction*> definitions = function.definitions();
  std::vector<bool> needed(function.values.size());
  std::vector<Value> pending;
  function.for_each_instruction([&](const Instruction& instruction) {
    if (!is_removable(instruction)) pending.insert(pending.end(), instruction.inputs.begin(), instruction.inputs.end());
  });
  for (const Block& block : function.blocks) {
    if (block.end == Block::End::branch) pending.push_back(block.condition);
  }
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (needed[value]) continue;
    needed[value] = true;
    if (const Instruction* definition = definitions[value]) {
      pending.insert(pending.end(), definition->inputs.begin(), definition->inputs.end());
    }
  }
  function.for_each_instruction([&](Instruction& instruction) {
    if (is_removable(instruction) && std::ranges::none_of(instruction.results, [&](Value v) { return needed[v]; })) {
      instruction.opcode = Opcode::removed;
    }
  });
  function.sweep_removed();
}

void drop_needless_index_checks(Function& function) {
  for (Block& block : function.blocks) {
    std::set<std::tuple<Value, uint64_t, const Site*>> checked;
    std::erase_if(block.code, [&](const Instruction& check) {
      if (!check.is(&Effect::checks_index)) return false;
      const Value index = check.inputs[0];
      return (function.is_constant(index) && function.values[index].bits < check.immediate) ||
             !checked.emplace(index, check.immediate, check.site).second;
    });
  }
}

void simplify(Function& function) {
  // Later rounds find ever less, and the code is right after any of them.
  constexpr int max_rounds = 6;
  order_blocks(function);
  for (int round = 0; round < max_rounds; ++round) {
    Folder(function).run();
    remove_dead_code(function);
    if (!simplify_jumps(function)) break;
  }
}

}  // namespace warpgrind::cpu::ir
