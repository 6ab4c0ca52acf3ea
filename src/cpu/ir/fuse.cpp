// Fewer, larger ops: the cost of an op is mostly that of its dispatch.

#include <optional>
#include <ranges>
#include <tuple>
#include <utility>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

class AddressFuser {
 public:
  explicit AddressFuser(Function& function)
      : function_(function), definitions_(function.definitions()), tiers_(find_tiers(function)) {}

  // Sums that no loop or block changes, and that an access now uses.
  std::vector<Instruction>& new_sums() { return new_sums_; }

  void fuse(Instruction& access) {
    Value& base = access.inputs[0];
    const Instruction* sum = defined_as(base, Role::add);
    for (; sum != nullptr; sum = defined_as(base, Role::add)) {
      const Scaled right = split(sum->inputs[1]);
      const Scaled left = split(sum->inputs[0]);
      // A constant added to a scaled index is the object's address.
      if (function_.is_constant(sum->inputs[1]) && left.index == no_value) {
        access.immediate += function_.values[sum->inputs[1]].bits;
        base = sum->inputs[0];
        continue;
      }
      const bool use_right = right.index != no_value || (left.index == no_value && right.scale != 1);
      const Scaled& scaled = use_right ? right : left;
      if (access.memory.space != ptx::Space::shared && scaled.scale < (1U << 20)) {
        access.memory.access.element_size = scaled.scale;
      }
      if (!take_outer_index(access, sum->inputs[0], sum->inputs[1]) && take_index(access, scaled))
        base = sum->inputs[use_right ? 0 : 1];
      return;
    }
  }

 private:
  // A 64-bit term as `scale` times something; `index` is set where that is an extended 32-bit value.
  struct Scaled {
    Value index = no_value;
    uint64_t scale = 1;
    bool is_signed = false;
  };

  static bool take_index(Instruction& access, const Scaled& scaled) {
    if (scaled.index == no_value || scaled.scale == 0 || scaled.scale > WarpAccess::max_stride) return false;
    access.inputs[1] = scaled.index;
    access.memory.scale = scaled.scale;
    access.memory.signed_index = scaled.is_signed;
    return true;
  }

  // In `tile[k][threadIdx.x]` it is the outer index that keeps changing, so the inner one goes into the base.
  bool take_outer_index(Instruction& access, Value row, Value column) {
    const Instruction* sum = defined_as(row, Role::add);
    if (sum == nullptr || tiers_[column] == Tier::varying) return false;
    const size_t changing = tiers_[sum->inputs[0]] == Tier::varying ? 0 : 1;
    const Value array = sum->inputs[1 - changing];
    if (tiers_[array] != Tier::launch || tiers_[row] != Tier::varying ||
        !take_index(access, split(sum->inputs[changing])))
      return false;
    access.inputs[0] = Emitter(function_, new_sums_, nullptr).compute("add.s64", {array, column});
    return true;
  }

  const Instruction* defined_as(Value value, Role role) const {
    const Instruction* definition = definitions_[value];
    return definition != nullptr && definition->role == role ? definition : nullptr;
  }

  std::optional<uint64_t> small_constant_of(const Instruction* instruction, uint64_t limit) const {
    if (instruction == nullptr || !function_.is_constant(instruction->inputs[1])) return std::nullopt;
    const uint64_t bits = function_.values[instruction->inputs[1]].bits;
    return bits < limit ? std::optional(bits) : std::nullopt;
  }

  Scaled split(Value term) const {
    constexpr uint64_t max_shift = 24;
    Scaled scaled;
    if (const auto shift = small_constant_of(defined_as(term, Role::shift_left), max_shift)) {
      scaled.scale = uint64_t{1} << *shift;
      term = definitions_[term]->inputs[0];
    } else if (const auto factor = small_constant_of(defined_as(term, Role::multiply), 1U << max_shift)) {
      scaled.scale = *factor;
      term = definitions_[term]->inputs[0];
    }
    const Instruction* inner = definitions_[term];
    if (inner == nullptr) return scaled;
    scaled.is_signed = inner->role == Role::sign_extend || inner->role == Role::multiply_wide_signed;
    if (inner->role == Role::sign_extend || inner->role == Role::zero_extend) {
      scaled.index = inner->inputs[0];
    } else if (inner->role == Role::multiply_wide_signed || inner->role == Role::multiply_wide_unsigned) {
      if (const auto factor = small_constant_of(inner, 1U << max_shift)) {
        scaled.index = inner->inputs[0];
        scaled.scale *= *factor;
      }
    }
    return scaled;
  }

  Function& function_;
  std::vector<Instruction*> definitions_;
  std::vector<Tier> tiers_;
  std::vector<Instruction> new_sums_;
};

}  // namespace

void fuse_addresses(Function& function) {
  AddressFuser fuser(function);
  std::vector<std::tuple<Block*, size_t, Instruction>> insertions;
  for (Block& block : function.blocks) {
    for (size_t at = 0; at < block.code.size(); ++at) {
      if (block.code[at].accesses_memory()) fuser.fuse(block.code[at]);
      for (Instruction& sum : std::exchange(fuser.new_sums(), {})) insertions.emplace_back(&block, at, std::move(sum));
    }
  }
  for (auto& [block, at, sum] : insertions | std::views::reverse) {
    block->code.insert(block->code.begin() + static_cast<ptrdiff_t>(at), std::move(sum));
  }
  remove_dead_code(function);
}

void fuse_multiply_add(Function& function) {
  const std::vector<uint32_t> uses = function.use_counts(true);
  const Semantics& multiply_add = known_semantics("mad.lo.s32", 3);
  for (Block& block : function.blocks) {
    std::map<Value, Instruction*> products;
    for (Instruction& instruction : block.code) {
      if (instruction.results.size() != 1 || function.is_wide(instruction.results[0])) continue;
      if (instruction.role == Role::multiply && uses[instruction.results[0]] == 1) {
        products[instruction.results[0]] = &instruction;
      }
      for (size_t side = 0; side < 2 && instruction.role == Role::add; ++side) {
        const auto product = products.find(instruction.inputs[side]);
        if (product == products.end()) continue;
        instruction.inputs = {product->second->inputs[0], product->second->inputs[1], instruction.inputs[1 - side]};
        instruction.semantics = &multiply_add;
        instruction.role = Role::multiply_add;
        product->second->opcode = Opcode::removed;
      }
    }
  }
  function.sweep_removed();
}

}  // namespace warpgrind::cpu::ir
