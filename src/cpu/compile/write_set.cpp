// Reads of memory that a launch cannot write need no race records, which is most reads of most kernels. This traces
// the address of every write back to the parameters and variables that it may come from.
#include <set>
#include <utility>

#include "cpu/compile/passes.h"

namespace warpgrind::cpu::ir {
namespace {

class WriteTracer {
 public:
  WriteTracer(Function& function, WriteSet& writes)
      : function_(function), definitions_(function.definitions()), writes_(writes) {}

  void trace(Value address) {
    pending_.emplace_back(address, true);
    while (!pending_.empty() && !writes_.anywhere) {
      const auto step = pending_.back();
      pending_.pop_back();
      if (seen_.insert(step).second) follow(step.first, step.second);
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
      writes_.addresses.push_back(info.bits);
    } else if (is_index(value)) {
      writes_.anywhere |= is_pointer;
    } else if (info.kind == ValueInfo::Kind::parameter) {
      writes_.parameter_offsets.push_back(info.index);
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
      writes_.anywhere |= candidates.empty() && (is_pointer || definition.role == Role::bit_or);
      is_pointer &= candidates.size() == 1;
    } else if (definition.opcode != Opcode::phi) {
      writes_.anywhere = true;
    }
    for (const Value candidate : candidates) pending_.emplace_back(candidate, is_pointer);
  }

  Function& function_;
  std::vector<Instruction*> definitions_;
  WriteSet& writes_;
  std::vector<std::pair<Value, bool>> pending_;
  std::set<std::pair<Value, bool>> seen_;
};

}  // namespace

void add_writes(Function& function, WriteSet& writes) {
  WriteTracer tracer(function, writes);
  function.for_each_instruction([&](const Instruction& instruction) {
    const MemoryForm& form = instruction.memory;
    const bool may_be_global = form.space == ptx::Space::generic || form.space == ptx::Space::global;
    if (instruction.accesses_memory() && form.access.writes() && may_be_global) tracer.trace(instruction.inputs[0]);
  });
}

}  // namespace warpgrind::cpu::ir
