// From a PTX function to the IR. An instruction that only computes is looked up in the instruction set; any other
// has a rule, which stands beside its handler in `cpu/ops`.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cpu/base/addresses.h"
#include "cpu/ir/ir.h"
#include "cpu/ir/passes.h"
#include "cpu/lower/local_layout.h"
#include "cpu/lower/modifiers.h"
#include "cpu/lower/subscripts.h"
#include "finding/inquiry.h"
#include "model/declarations.h"
#include "model/sites.h"

namespace warpgrind::cpu {

class Lowering;

struct Rule {
  std::string_view opcode;
  void (*lower)(Lowering&);
};

// What the lowering is given of `cpu/ops`.
struct InstructionSet {
  std::vector<Rule> rules;  // Sorted by opcode.
  // `stacksave` and `stackrestore`.
  ir::Value (*mark_stack)(Lowering&);
  void (*restore_stack)(Lowering&, ir::Value mark);
  void (*gather_whole_warp)(Lowering&);
  // The effect that reads a clock register into a wide result; null for any other name.
  const ir::Effect* (*find_clock)(std::string_view name);
};

// A module whose functions and variables have been given addresses.
class LinkedModule : public Declarations {
 public:
  using Declarations::Declarations;
  virtual ~LinkedModule() = default;
  // Of a function, or of a variable in global or constant memory.
  virtual std::optional<Address> address_of(std::string_view name) const = 0;
};

// What the functions of one kernel share while they are lowered.
struct CompileContext {
  const InstructionSet& instructions;
  const LinkedModule& module;
  const Kernel& kernel;
  Program& program;
  const Questions& questions;
  const profile::Collector* collector;
  std::unordered_map<const ptx::Variable*, uint32_t> shared_objects;  // Null stands for dynamic shared memory.
  uint32_t lowest_static_place = addresses::shared_places;
};

// The effect of an instruction with a `Mark`.
extern const ir::Effect marking;

ir::Function lower(CompileContext& context, uint32_t function);
MemoryForm memory_form(AccessSite::Action action, ptx::Space space, ptx::Type type, uint32_t count = 1);

// What a rule works with: the instruction at hand, and the end of the code so far.
class Lowering {
 public:
  struct Pointer {
    ir::Value base = ir::no_value;  // A generic address.
    int64_t offset = 0;
  };

  Lowering(CompileContext& context, const ptx::Function& source);
  ir::Function run() &&;

  Modifiers& modifiers() { return modifiers_; }
  const ptx::Function& source() const { return source_; }
  const LinkedModule& module() const { return context_.module; }
  ir::Function& function() { return function_; }
  size_t operand_count() const { return instruction_->operands.size(); }
  const ptx::Operand& operand(size_t index) const;
  // The parts of a list or pair, or else the operand alone.
  std::span<const ptx::Operand> parts(size_t index) const;

  ir::Value read(const ptx::Operand& operand, ptx::Type type);
  void write(const ptx::Operand& operand, ir::Value value, bool is_signed = false);
  Pointer pointer(const ptx::Operand& operand, ptx::Space space);
  // The generic address that an address operand starts with.
  ir::Value address(size_t operand_index, ptx::Space space);
  ir::Value to_generic(ir::Value address, ptx::Space space);
  ir::Value constant(uint64_t bits, bool wide = false) { return function_.constant(bits, wide); }

  ir::Emitter emit() { return {function_, function_.blocks[block_].code, site_}; }
  // The reference is valid until more code is added.
  ir::Instruction& append(ir::Instruction instruction);
  // `wide_results` has an entry for each result.
  std::vector<ir::Value> effect(const ir::Effect& effect, std::initializer_list<bool> wide_results,
                                std::vector<ir::Value> inputs, uint64_t immediate = 0);
  // An effect with narrow results, whose handler finds `accesses` in `OpDetails::agent_accesses`.
  std::vector<ir::Value> start_agent(const ir::Effect& effect, size_t result_count, std::vector<ir::Value> inputs,
                                     uint64_t immediate, std::vector<MemoryForm> accesses);
  // Completes and appends a load, a store or an effect that accesses memory; `inputs` holds only its data.
  std::vector<ir::Value> access(ir::Instruction instruction, Pointer pointer, size_t result_count);
  std::vector<ir::Value> load(Pointer pointer, ptx::Space space, ptx::Type type, uint32_t count = 1);
  void store(Pointer pointer, ptx::Space space, ptx::Type type, std::vector<ir::Value> values);

  // What the code has just put into the parameter at `address` for a call.
  ir::Value passed_value(ir::Value address, ptx::Type type);

  // Runs what `body` adds only where `condition` holds.
  void when(ir::Value condition, const std::function<void()>& body);
  // Gives `taken()` where `condition` holds, else `otherwise()`; both give as many values of the same widths.
  std::vector<ir::Value> choose(ir::Value condition, const std::function<std::vector<ir::Value>()>& taken,
                                const std::function<std::vector<ir::Value>()>& otherwise);
  void jump_to_label(uint32_t label);
  void end_thread(ir::Block::End end);
  // Lowers the instruction as one of the instruction set, by its whole spelling.
  void lower_computation();

 private:
  void lower_instruction(const ptx::Instruction& instruction);

  // These four are in `marks.cpp`. The first adds the tallies that stand inside an instruction's guard, or the others.
  void count(const ptx::Instruction& instruction, bool is_inside_guard);
  void mark_before(const ptx::Instruction& instruction);
  void mark_after(const ptx::Instruction& instruction);
  void mark(OpNotes notes, std::vector<ir::Value> inputs);
  void check_inner_indices(const ptx::Instruction& instruction);

  void start_block(ir::BlockId block);
  void jump(ir::BlockId to);
  void fork(ir::Value condition, ir::BlockId taken, ir::BlockId otherwise);

  ir::Value get(uint32_t variable);
  void set(uint32_t variable, ir::Value value);
  ir::Value read_special(const ptx::Operand& operand);
  ir::Value address_of(const ptx::Operand& operand, int64_t offset);
  uint32_t place_shared(const ptx::Variable& variable, bool is_dynamic);
  ir::Value shared_address(const ptx::Variable& variable, int64_t offset);
  void describe_registers(std::vector<ir::Variable>& variables);
  bool is_wide(uint32_t variable) const;
  uint32_t carry_flag() const { return source_.registers.size(); }

  CompileContext& context_;
  const ptx::Function& source_;
  ir::Function function_;
  LocalLayout locals_;
  Subscripts subscripts_{source_, context_.module, locals_};
  const Site* marked_line_ = nullptr;  // The last one in this block.
  Sites sites_;
  profile::Tallies tallies_;
  std::unordered_map<uint32_t, ir::BlockId> block_at_;    // By the index of the instruction that a label marks.
  std::vector<std::pair<ir::BlockId, ir::Value>> known_;  // Each register's value, if set or read in that block.
  ir::BlockId block_ = 0;
  ir::Value stack_at_entry_ = ir::no_value;
  const ptx::Instruction* instruction_ = nullptr;
  const Site* site_ = nullptr;
  Modifiers modifiers_{ptx::Spelling("")};
};

}  // namespace warpgrind::cpu
