// The form in which device code is cleaned up between the PTX and the ops: static single assignment over basic blocks.
//
// It describes one thread. Ops leave inactive lanes alone, so whatever is right for one thread is right for a warp.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "cpu/program/program.h"

namespace warpgrind::cpu::ir {

using Value = uint32_t;
using BlockId = uint32_t;
inline constexpr Value no_value = 0;
inline constexpr BlockId no_block = ~BlockId{0};

// Every kind but `result` is a leaf, which no instruction defines and which is available everywhere.
struct ValueInfo {
  enum class Kind : uint8_t {
    result,
    constant,       // `bits`
    undefined,      // What `Function::unset[index]` holds before it is set.
    argument,       // The address of the function's `index`th result or parameter.
    special,        // The special register numbered `index`.
    parameter,      // The kernel's parameter bytes at `index`; `bits` is a `Seed::parameter_form`.
    local_address,  // `bits` bytes into `Function::locals[index]`.
  };

  Kind kind = Kind::result;
  bool wide = false;
  uint32_t index = 0;
  uint64_t bits = 0;

  auto operator<=>(const ValueInfo&) const = default;
};

// The computations that the passes look for.
// clang-format off
enum class Role : uint8_t {
  other, add, subtract, multiply, multiply_add, multiply_wide_signed, multiply_wide_unsigned, shift_left, shift_right,
  bit_and, bit_or, select, sign_extend, zero_extend, truncate, keep_low_byte, keep_low_half, negate_predicate,
  divide, remainder, less, less_or_equal, greater, greater_or_equal, equal, unequal, both, either,
};
// clang-format on

// An operation with a handler of its own, which also looks after the definedness of its results.
struct Effect {
  Handler run = nullptr;
  bool accesses_memory = false;  // As `Instruction::memory` describes.
  bool polls = false;            // A loop that holds it is probably waiting for something.
  bool orders_memory = false;
  bool partial_barrier = false;
  bool takes_warp_mask = false;  // As its last input.
  bool compares = false;         // Its first data input is compared with memory, as in compare-and-swap.
  bool sums = false;             // It adds integers to memory, so the order of several does not matter.
  bool prints = false;
  bool fails_assertion = false;
  bool exchanges = false;  // It swaps its data input for what memory holds, whatever that is.
  bool sets_bits = false;
  bool clears_bits = false;
  bool passes_values = false;  // Its results come from other lanes' inputs, as in a vote or a shuffle.
  bool reads_clock = false;    // Its immediate tells whether the time can decide how a loop goes on.
  bool is_barrier = false;     // As `BarrierForm` describes.
  bool makes_undefined = false;
  bool only_looks = false;    // It changes nothing, so the passes judge the code as if it were not there.
  bool only_checks = false;   // As in `OpDetails`.
  bool checks_index = false;  // Its input against its immediate.
  bool has_agents = false;    // As in `KernelFacts`.
  // A `wgmma`. Its first inputs and all its results but the last are accumulators, and that one is its group's ticket.
  bool multiplies = false;
};

enum class Opcode : uint8_t {
  removed,
  compute,
  phi,  // An input for each predecessor, in their order.
  // A register or promoted local, numbered by `immediate`. Gone after `build_ssa`.
  get_variable,
  set_variable,
  fresh,  // The local that the input points to begins a new life, unwritten.
  load,
  store,
  effect,
  call,           // Of the module's function numbered `immediate`.
  call_indirect,  // The first input is the callee.
};

struct Instruction {
  Opcode opcode = Opcode::removed;
  Role role = Role::other;
  bool floating = false;  // A store of a floating-point type.
  // A compare-and-swap that expects what was read there, or the test of whether it won. Unset bits match themselves.
  bool compares_with_itself = false;
  std::vector<Value> results;
  std::vector<Value> inputs;
  const Site* site = nullptr;
  const char* lowered_from = nullptr;  // The spelling in the PTX, for printing. Null for what a pass made.
  const Semantics* semantics = nullptr;
  const Effect* effect = nullptr;
  uint64_t immediate = 0;
  MemoryForm memory;
  std::shared_ptr<const OpNotes> notes;

  bool accesses_memory() const {
    return opcode == Opcode::load || opcode == Opcode::store || (opcode == Opcode::effect && effect->accesses_memory);
  }
  bool is(bool Effect::* trait) const { return opcode == Opcode::effect && effect->*trait; }
  bool is_call() const { return opcode == Opcode::call || opcode == Opcode::call_indirect; }
};

struct Block {
  enum class End : uint8_t { jump, branch, leave, exit };

  std::vector<Instruction> phis;
  std::vector<Instruction> code;
  End end = End::leave;
  Value condition = no_value;  // A branch takes the first successor where this holds.
  const Site* site = nullptr;
  std::vector<BlockId> successors;  // Never the same one twice.
  std::vector<BlockId> predecessors;

  // How many of its instructions do more than look.
  size_t weight() const {
    return std::ranges::count_if(code, [](const Instruction& each) { return !each.is(&Effect::only_looks); });
  }
};

struct Function {
  std::vector<Block> blocks;  // The first is the entry, and has no predecessor.
  std::vector<ValueInfo> values{1};
  std::vector<std::shared_ptr<const MemoryObject>> locals;
  std::vector<std::shared_ptr<const MemoryObject>> unset;  // Null where a variable has no name.
  uint32_t argument_count = 0;
  uint32_t parameter_bytes = 0;  // Of the kernel that this function is compiled for.
  // Where a thread is traced: what marks a store to a local variable that becomes a value.
  const Effect* mark = nullptr;
  bool keeps_floats_in_place = false;  // An observer must see them computed.

  Value new_result(bool wide);
  Value leaf(const ValueInfo& info);
  Value constant(uint64_t bits, bool wide);
  bool is(Value value, ValueInfo::Kind kind) const { return values[value].kind == kind; }
  bool is_constant(Value value) const { return is(value, ValueInfo::Kind::constant); }
  bool is_wide(Value value) const { return values[value].wide; }

  // Every use of `old` becomes one of `replacement`, once it passes through `resolve` or `apply_replacements`.
  void replace(Value old, Value replacement);
  Value resolve(Value value) const;
  void apply_replacements();

  BlockId new_block();
  void link(BlockId from, BlockId to);
  // Also drops the edge's inputs from the phis of `to`. Leaves the successors of `from` to the caller.
  void drop_predecessor(BlockId to, BlockId from);
  BlockId split_edge(BlockId from, BlockId to);
  size_t predecessor_index(BlockId to, BlockId from) const;
  size_t instruction_count() const;

  template <class Visit>
  void for_each_instruction(Visit visit) {
    for (Block& block : blocks) {
      for (Instruction& phi : block.phis) visit(phi);
      for (Instruction& instruction : block.code) visit(instruction);
    }
  }
  // Visits a reference to every use of a value.
  template <class Visit>
  void for_each_use(Visit visit) {
    for_each_instruction([&](Instruction& instruction) {
      for (Value& input : instruction.inputs) visit(input);
    });
    for (Block& block : blocks) {
      if (block.end == Block::End::branch) visit(block.condition);
    }
  }
  // By value; null for leaves. Valid until instructions are added or removed.
  std::vector<Instruction*> definitions();
  std::vector<uint32_t> use_counts(bool counts_looks = false);
  void sweep_removed();

 private:
  std::map<ValueInfo, Value> leaves_;
  std::vector<Value> replacements_;
};

// Appends computations to a list of instructions.
class Emitter {
 public:
  Emitter(Function& function, std::vector<Instruction>& code, const Site* site)
      : function_(function), code_(code), site_(site) {}

  // `spelling` names a form with one result that the instruction set is known to have.
  Value compute(std::string_view spelling, std::vector<Value> inputs);
  std::vector<Value> compute(const Semantics& semantics, std::vector<Value> inputs);
  // Zero- or sign-extends, truncates, or leaves alone.
  Value resize(Value value, bool wide, bool is_signed = false);
  // Extends the low `bytes` of a value to its whole register.
  Value extend_low(Value value, uint32_t bytes, bool is_signed);
  // The `size` bytes at `offset` of a value, in a register of their own width; bytes above them are arbitrary.
  Value extract(Value value, uint32_t offset, uint32_t size);
  // The value whose bytes are those of the parts, lowest first.
  Value join(const std::vector<Value>& parts, const std::vector<uint32_t>& sizes);

 private:
  Function& function_;
  std::vector<Instruction>& code_;
  const Site* site_;
};

const Semantics& known_semantics(std::string_view spelling, size_t input_count);
Role role_of(const Semantics& semantics);
bool may_divide_by_zero(const Function& function, const Instruction& computation);

}  // namespace warpgrind::cpu::ir
