// Traces the address of every access back to the parameters and variables that it may come from.
#include <set>
#include <utility>

#include "cpu/base/addresses.h"
#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

class PointerTracer {
 public:
  PointerTracer(const Function& function, const std::vector<Instruction*>& definitions, PointerSources& sources)
      : function_(function), definitions_(definitions), sources_(sources) {}

  void trace(Value address, size_t max_steps = SIZE_MAX) {
    pending_.emplace_back(address, true);
    while (!pending_.empty() && !sources_.anywhere) {
      const auto step = pending_.back();
      pending_.pop_back();
      if (seen_.insert(step).second) follow(step.first, step.second);
      sources_.anywhere |= seen_.size() > max_steps;
    }
  }

 private:
  // A widened or scaled number is no pointer.
  bool is_index(Value value) const {
    if (!function_.is_wide(value)) return true;
    if (function_.is_constant(value)) return function_.values[value].bits + (1ULL << 40) < (1ULL << 41);
    if (definitions_[value] == nullptr) return false;
    switch (definitions_[value]->role) {
      case Role::multiply:
      case Role::multiply_wide_signed:
      case Role::multiply_wide_unsigned:
      case Role::shift_left:
      case Role::sign_extend:
      case Role::zero_extend: return true;
      default: return false;
    }
  }

  // `is_pointer` is false where `value` is one of two terms of which either may be the pointer.
  void follow(Value value, bool is_pointer) {
    const ValueInfo& info = function_.values[value];
    if (info.kind == ValueInfo::Kind::constant) {
      sources_.addresses.push_back(info.bits);
    } else if (is_index(value)) {
      sources_.anywhere |= is_pointer;
    } else if (info.kind == ValueInfo::Kind::parameter) {
      sources_.parameter_offsets.push_back(info.index);
    } else if (const Instruction* definition = definitions_[value]) {
      follow_inputs(*definition, is_pointer);
    }
  }

  void follow_inputs(const Instruction& definition, bool is_pointer) {
    std::vector<Value> candidates = definition.inputs;
    if (definition.role == Role::select) {
      candidates.pop_back();
    } else if (definition.opcode == Opcode::compute) {
      std::erase_if(candidates, [&](Value input) { return is_index(input); });
      // A pointer may also be put together from halves.
      sources_.anywhere |= candidates.empty() && (is_pointer || definition.role == Role::bit_or);
      is_pointer &= candidates.size() == 1;
    } else if (definition.opcode != Opcode::phi) {
      sources_.anywhere = true;
    }
    for (const Value candidate : candidates) pending_.emplace_back(candidate, is_pointer);
  }

  const Function& function_;
  const std::vector<Instruction*>& definitions_;
  PointerSources& sources_;
  std::vector<std::pair<Value, bool>> pending_;
  std::set<std::pair<Value, bool>> seen_;
};

}  // namespace

PointerSources sources_of(const Instruction& access, const Function& function,
                          const std::vector<Instruction*>& definitions, size_t max_steps) {
  PointerSources sources;
  PointerTracer(function, definitions, sources).trace(access.inputs[0], max_steps);
  return sources;
}

void note_parameters(Function& function) {
  constexpr size_t max_steps = 32;
  const std::vector<Instruction*> definitions = function.definitions();
  function.for_each_instruction([&](Instruction& access) {
    if (!access.accesses_memory()) return;
    const PointerSources sources = sources_of(access, function, definitions, max_steps);
    if (!sources.anywhere && sources.parameter_offsets.size() == 1)
      access.memory.access.parameter = sources.parameter_offsets[0];
  });
}

void mark_stores_of_private_pointers(Function& function) {
  const std::vector<Instruction*> definitions = function.definitions();
  // The pointer of which `value` is a sum.
  const auto root_of = [&](Value value) {
    while (definitions[value] != nullptr && definitions[value]->role == Role::add) {
      const std::vector<Value>& terms = definitions[value]->inputs;
      const ValueInfo& last = function.values[terms[1]];
      value = terms[last.kind == ValueInfo::Kind::constant && addresses::is_shared(last.bits) ? 1 : 0];
    }
    return function.values[value];
  };
  function.for_each_instruction([&](Instruction& store) {
    if (store.opcode != Opcode::store || store.memory.access.value_width != sizeof(Address)) return;
    const ValueInfo::Kind target = root_of(store.inputs[0]).kind;
    if (target == ValueInfo::Kind::local_address || target == ValueInfo::Kind::argument) return;
    store.memory.stores_private_pointer = std::any_of(store.inputs.begin() + 2, store.inputs.end(), [&](Value data) {
      const ValueInfo root = root_of(data);
      return root.kind == ValueInfo::Kind::local_address ||
             (root.kind == ValueInfo::Kind::constant && addresses::is_shared(root.bits));
    });
  });
}

void trace_pointers(Function& function, std::map<Uses, PointerSources>& sources) {
  const std::vector<Instruction*> definitions = function.definitions();
  const std::vector<uint32_t> use_counts = function.use_counts();
  std::map<Uses, PointerTracer> tracers;
  function.for_each_instruction([&](const Instruction& access) {
    const MemoryForm& form = access.memory;
    if (!access.accesses_memory() || (form.space != ptx::Space::generic && form.space != ptx::Space::global)) return;
    const Uses uses(form.access, access.effect != nullptr && access.effect->sums && use_counts[access.results[0]] == 0);
    tracers.try_emplace(uses, function, definitions, sources[uses]).first->second.trace(access.inputs[0]);
  });
}

}  // namespace warpgrind::cpu::ir
