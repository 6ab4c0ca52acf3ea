#include "cpu/compile/emit.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "cpu/compile/inspect.h"
#include "cpu/compile/prepare.h"
#include "cpu/compile/registers.h"
#include "cpu/ir/choices.h"
#include "cpu/ir/passes.h"
#include "cpu/machine/collective.h"
#include "cpu/machine/control.h"
#include "cpu/machine/handlers.h"
#include "cpu/machine/register_shadow.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ir::BlockId;
using ir::Value;
using Kind = ir::ValueInfo::Kind;

Slot bytes_of(bool wide) { return wide ? 2 * register_bytes : register_bytes; }

}  // namespace

// A frame holds the banks of reusable registers, then those that keep one value for good.
class ProgramEmitter::RoutineEmitter {
 public:
  RoutineEmitter(ProgramEmitter& owner, ir::Function& function, uint32_t routine, std::string_view name)
      : owner_(owner),
        inspect_{owner.options_, name},
        program_(owner.program_),
        function_(function),
        routine_(program_.routines[routine]),
        is_kernel_(routine == 0) {}

  void run() {
    tune();
    registers_ = ir::assign_registers(function_);
    decisive_ = ir::find_decisive_values(function_, loops_, !is_kernel_);
    uses_ = function_.use_counts();
    slots_.resize(function_.values.size());
    for (uint8_t bank = 0; bank < ir::RegisterAssignment::bank_count; ++bank) {
      bank_starts_[bank] = routine_.frame_bytes;
      routine_.frame_bytes +=
          bytes_of((bank & ir::RegisterAssignment::wide) != 0) * static_cast<Slot>(registers_.count[bank]);
    }
    routine_.reused_bytes = routine_.frame_bytes;
    routine_.live_words = (routine_.frame_bytes / register_bytes) + routine_.local_words;
    program_.facts.live_words += routine_.live_words + hoisted_.code.size();
    for (uint32_t i = 0; !is_kernel_ && i <= function_.argument_count; ++i)
      routine_.arguments.push_back(new_slot(true));
    for (const ir::Instruction& instruction : hoisted_.code) {
      emit_instruction(instruction, prologue_of(hoisted_.tiers[instruction.results[0]]).ops);
    }
    emit_blocks();
    inspect_.after_emitting(routine_);
  }

 private:
  struct Move {
    RegisterRef to;
    Slot from;
  };
  struct Jump {
    size_t op;
    BlockId taken;
    BlockId otherwise;
  };
  struct Join {
    size_t branch;
    BlockId block;
    OpDetails* details;
  };

  void apply(std::string_view name, const std::function<void(ir::Function&)>& pass) {
    pass(function_);
    inspect_.after(name, function_, hoisted_.code);
  }

  void tune() {
    const bool optimize = owner_.options_.optimize;
    const auto lay_out = [&](ir::Function& f) { loops_ = ir::lay_out(f); };
    apply("drop_needless_index_checks", ir::drop_needless_index_checks);
    apply("remove_dead_code", ir::remove_dead_code);
    apply("lay_out", lay_out);
    if (is_kernel_ && owner_.is_debug_code_) {
      apply("watch_barriers", [&](ir::Function& f) { ir::watch_barriers(f, loops_, note_barriers_behind); });
      apply("lay_out", lay_out);
    }
    apply("watch_accumulators", [](ir::Function& f) { ir::watch_accumulators(f, accumulator_effects); });
    apply("marking", [&](ir::Function& f) {
      ir::mark_intent(f, loops_);
      ir::trace_pointers(f, program_.pointer_sources);
      if (is_kernel_) ir::note_parameters(f);
      program_.address_terms = is_kernel_ ? ir::describe_addresses(f, loops_) : AddressTerms{};
      ir::mark_stores_of_private_pointers(f);
    });
    apply("contract_floats", ir::contract_floats);
    apply("place_locals", [&](ir::Function& f) { place_locals(f, routine_, is_kernel_); });
    if (optimize) apply("fuse_addresses", ir::fuse_addresses);
    apply("materialize_undefined", materialize_undefined);
    apply("hoist_invariants", [&](ir::Function& f) { hoisted_ = ir::hoist_invariants(f, optimize); });
    if (optimize) apply("hoist_out_of_loops", [&](ir::Function& f) { ir::hoist_out_of_loops(f, loops_); });
    if (optimize) apply("fuse_multiply_add", ir::fuse_multiply_add);
  }

  Slot new_slot(bool wide) { return (routine_.frame_bytes += bytes_of(wide)) - bytes_of(wide); }

  Prologue& prologue_of(Tier tier) {
    if (tier == Tier::warp) return routine_.warp_prologue;
    return tier == Tier::launch ? program_.launch_prologue : program_.block_prologue;
  }

  Slot place(Value value) {
    const ir::ValueInfo& info = function_.values[value];
    if (info.kind == Kind::argument) return routine_.arguments[info.index];
    const Tier tier = hoisted_.tiers[value];
    if (tier == Tier::varying) {
      return bank_starts_[registers_.bank[value]] + bytes_of(info.wide) * static_cast<Slot>(registers_.number[value]);
    }
    if (const auto known = owner_.pool_leaves_.find(info); known != owner_.pool_leaves_.end()) return known->second;
    const Slot slot = tier == Tier::warp ? new_slot(info.wide) : owner_.new_pool_slot(info.wide);
    if (info.kind == Kind::result) return slot;
    if (tier != Tier::warp) owner_.pool_leaves_[info] = slot;
    const Seed::Source source = info.kind == Kind::constant  ? Seed::Source::constant
                                : info.kind == Kind::special ? Seed::Source::special
                                                             : Seed::Source::parameter;
    prologue_of(tier).seeds.push_back({{slot, info.wide}, source, info.index, info.bits});
    return slot;
  }

  RegisterRef register_of(Value value) {
    std::optional<Slot>& slot = slots_[value];
    if (!slot) slot = place(value);
    return {*slot, function_.is_wide(value)};
  }

  OpDetails& add_op(std::vector<Op>& ops, const char* name, Op op, const Site* site,
                    const std::vector<RegisterRef>& operands, size_t result_count) {
    OpDetails& details = program_.details.emplace_back();
    details.name = name;
    details.site = site;
    details.result_count = result_count;
    details.input_count = operands.size() - result_count;
    for (const RegisterRef& operand : operands) {
      details.slots.push_back(operand.slot);
      details.wide.push_back(operand.wide);
    }
    std::copy_n(details.slots.begin(), std::min(details.slots.size(), Op::inline_slots), op.slots.begin());
    op.all_slots = details.slots.data();
    op.details = &details;
    ops.push_back(op);
    return details;
  }

  Op op_for(const Semantics& semantics) const {
    return {.run = semantics.run[static_cast<size_t>(owner_.options_.simd)], .immediate = semantics.immediate};
  }

  MemoryForm memory_form_of(const ir::Instruction& access) const {
    MemoryForm form = access.memory;
    const Tier base = hoisted_.tiers[access.inputs[0]];
    form.uniform_base = base == Tier::launch || base == Tier::block;
    return form;
  }

  Op op_for(const ir::Instruction& instruction) const {
    const auto with = [&](Handler run) { return Op{.run = run, .immediate = instruction.immediate}; };
    switch (instruction.opcode) {
      case ir::Opcode::load:
      case ir::Opcode::store: return with(access_handler(memory_form_of(instruction), owner_.options_));
      case ir::Opcode::fresh: return with(run_fresh);
      case ir::Opcode::call: return with(run_call);
      case ir::Opcode::call_indirect: return with(run_indirect_call);
      case ir::Opcode::effect:
        if (instruction.effect->reads_clock)
          return {.run = instruction.effect->run, .immediate = decisive_[instruction.results[0]] ? 1U : 0U};
        if (instruction.effect->run == run_collective)
          return with(collective_handler(Collective::at(instruction.immediate), owner_.options_));
        return with(instruction.effect->run);
      default: break;
    }
    Op op = op_for(*instruction.semantics);
    op.spare_lanes = !instruction.results.empty() &&
                     (registers_.bank[instruction.results[0]] & ir::RegisterAssignment::fleeting) != 0;
    if (ir::may_divide_by_zero(function_, instruction)) op.run = run_checked_division;
    return op;
  }

  void emit_instruction(const ir::Instruction& instruction, std::vector<Op>& ops) {
    std::vector<RegisterRef> operands;
    operands.reserve(instruction.results.size() + instruction.inputs.size());
    for (const Value value : instruction.results) operands.push_back(register_of(value));
    for (const Value value : instruction.inputs) operands.push_back(register_of(value));
    const char* name = instruction.semantics != nullptr      ? instruction.semantics->spelling.c_str()
                       : instruction.lowered_from != nullptr ? instruction.lowered_from
                                                             : "effect";
    OpDetails& details = add_op(ops, name, op_for(instruction), instruction.site, operands, instruction.results.size());
    details.semantics = instruction.semantics;
    details.notes = instruction.notes;
    details.compares_with_itself = instruction.compares_with_itself;
    details.accesses_memory = instruction.accesses_memory();
    details.is_collective = instruction.effect != nullptr && instruction.effect->run == run_collective;
    details.only_checks = instruction.is(&ir::Effect::only_checks);
    details.serves_barriers = instruction.is(&ir::Effect::is_barrier) || instruction.effect == &note_barriers_behind;
    if (instruction.is_call()) note_decisive(details, registers_.live_across_call.at(&instruction));
    if (instruction.accesses_memory()) {
      ops.back().writes_memory = instruction.memory.access.writes();
      details.is_plain_access = instruction.opcode != ir::Opcode::effect;
      details.memory = memory_form_of(instruction);
      details.memory.access.site = instruction.site;
      details.memory.access.id = program_.accesses.size();
      details.memory.access.observes =
          (details.memory.access.is_strong() || details.memory.access.seeds_swap) &&
          std::ranges::any_of(instruction.results, [&](Value result) { return uses_[result] != 0; });
      program_.accesses.push_back(&details.memory.access);
      program_.facts.orders_memory |= details.memory.access.acquires || details.memory.access.releases;
    }
    if (instruction.notes && instruction.notes->tally) {
      details.tally = program_.tallies.size();
      program_.tallies.push_back({instruction.notes->tally, instruction.site});
    }
    if (instruction.notes) details.agent_accesses = instruction.notes->agent_accesses;
    for (MemoryForm& form : details.agent_accesses) {
      form.access.site = instruction.site;
      form.access.id = program_.accesses.size();
      program_.accesses.push_back(&form.access);
      if (form.space == ptx::Space::global) program_.pointer_sources[Uses(form.access, false)].anywhere = true;
    }
    if (const ir::Effect* effect = instruction.effect) {
      program_.facts.has_agents |= effect->has_agents;
      program_.facts.orders_memory |= effect->orders_memory || effect->has_agents;
      program_.sets_bits |= effect->sets_bits;
      program_.clears_bits |= effect->clears_bits;
      const bool whole_warp = effect->takes_warp_mask && function_.values[instruction.inputs.back()] ==
                                                             ir::ValueInfo{Kind::constant, false, 0, all_lanes};
      program_.facts.has_partial_barriers |= effect->partial_barrier && !whole_warp;
    }
  }

  void note_decisive(OpDetails& details, const std::vector<Value>& live) {
    for (const Value value : live) {
      if (decisive_[value]) details.decisive.push_back(register_of(value));
    }
  }

  void emit_copy(RegisterRef to, Slot from) {
    const Semantics& copy = ir::known_semantics(to.wide ? "or.b64" : "or.b32", 2);
    add_op(routine_.ops, "copy", op_for(copy), nullptr, {to, {from, to.wide}, {from, to.wide}}, 1).semantics = &copy;
  }

  // The phis of a block take their inputs all at once.
  void emit_moves(std::vector<Move> moves) {
    while (!moves.empty()) {
      const auto ready = std::ranges::find_if(
          moves, [&](const Move& move) { return std::ranges::count(moves, move.to.slot, &Move::from) == 0; });
      if (ready != moves.end()) {
        emit_copy(ready->to, ready->from);
        moves.erase(ready);
        continue;
      }
      const RegisterRef blocked = moves.front().to;
      std::optional<Slot>& spare = spares_[blocked.wide ? 1 : 0];
      if (!spare) spare = new_slot(blocked.wide);
      emit_copy({*spare, blocked.wide}, blocked.slot);
      for (Move& move : moves) move.from = move.from == blocked.slot ? *spare : move.from;
    }
  }

  std::vector<Move> moves_out_of(BlockId id, std::vector<std::pair<RegisterRef, Value>>& undefined) {
    std::vector<Move> moves;
    const BlockId to = function_.blocks[id].successors[0];
    const size_t edge = function_.predecessor_index(to, id);
    for (const ir::Instruction& phi : function_.blocks[to].phis) {
      const RegisterRef target = register_of(phi.results[0]);
      if (function_.is(phi.inputs[edge], Kind::undefined)) {
        undefined.emplace_back(target, phi.inputs[edge]);
      } else if (const Slot from = register_of(phi.inputs[edge]).slot; from != target.slot) {
        moves.push_back({target, from});
      }
    }
    return moves;
  }

  // A block that only jumps forward needs no ops: its predecessors go straight to where it leads.
  void find_destinations() {
    destinations_.resize(function_.blocks.size());
    for (BlockId id = function_.blocks.size(); id-- > 0;) {
      const ir::Block& block = function_.blocks[id];
      destinations_[id] = id;
      if (id == 0 || block.end != ir::Block::End::jump || !block.code.empty() || block.successors[0] <= id) continue;
      std::vector<std::pair<RegisterRef, Value>> undefined;
      if (moves_out_of(id, undefined).empty() && undefined.empty())
        destinations_[id] = destinations_[block.successors[0]];
    }
  }

  void emit_jump(BlockId id, BlockId next) {
    const ir::Block& block = function_.blocks[id];
    std::vector<std::pair<RegisterRef, Value>> undefined;
    emit_moves(moves_out_of(id, undefined));
    for (const auto& [target, value] : undefined) {
      add_op(routine_.ops, "undefined", {.run = run_make_undefined, .immediate = origin_of_unset(function_, value)},
             nullptr, {target}, 1);
    }
    const BlockId header = block.successors[0];
    if (header > id && destinations_[header] == next) return;
    jumps_.push_back({routine_.ops.size(), header, header});
    if (header > id) {
      add_op(routine_.ops, "jump", {.run = run_jump}, block.site, {}, 0);
      return;
    }
    const bool polls = ir::polls(function_, {header, id}, decisive_);
    program_.polls |= polls;
    OpDetails& details = add_op(routine_.ops, polls ? "polling loop" : "loop",
                                {.run = polls ? run_polling_loop_end : run_loop_end}, site_of_loop(header, id), {}, 0);
    // The inputs of the header's phis have been moved by now.
    std::vector<Value> live = registers_.live_in[header];
    for (const ir::Instruction& phi : function_.blocks[header].phis) live.push_back(phi.results[0]);
    note_decisive(details, live);
  }

  // The test of a loop says more about it than its closing brace.
  const Site* site_of_loop(BlockId header, BlockId latch) const {
    for (BlockId id = header; id < latch; ++id) {
      const ir::Block& block = function_.blocks[id];
      if (block.end == ir::Block::End::branch && std::ranges::max(block.successors) > latch) return block.site;
    }
    return function_.blocks[latch].site;
  }

  void emit_branch(BlockId id) {
    const ir::Block& block = function_.blocks[id];
    const size_t at = routine_.ops.size();
    jumps_.push_back({at, block.successors[0], block.successors[1]});
    OpDetails& details = add_op(routine_.ops, "branch", {.run = branch_handler(owner_.options_)}, block.site,
                                {register_of(block.condition)}, 0);
    if (const std::optional<ir::Choice> choice = choices_->find(id)) {
      for (const Value outcome : choice->outcomes) details.outcomes.push_back(register_of(outcome));
      joins_.push_back({at, choice->join, &details});
    }
  }

  void emit_end(BlockId id, BlockId next) {
    const ir::Block& block = function_.blocks[id];
    if (block.end == ir::Block::End::jump) return emit_jump(id, next);
    if (block.end == ir::Block::End::branch) return emit_branch(id);
    add_op(routine_.ops, "end", {.run = is_kernel_ || block.end == ir::Block::End::exit ? run_exit : run_return},
           block.site, {}, 0);
  }

  void emit_blocks() {
    find_destinations();
    choices_.emplace(function_);
    std::vector<size_t> starts(function_.blocks.size());
    for (BlockId id = 0, next = 0; id < function_.blocks.size(); id = next) {
      for (++next; next < function_.blocks.size() && destinations_[next] != next;) ++next;
      starts[id] = routine_.ops.size();
      for (const ir::Instruction& instruction : function_.blocks[id].code) emit_instruction(instruction, routine_.ops);
      emit_end(id, next);
    }
    const auto distance = [&](size_t from, BlockId to) {
      return static_cast<int32_t>(starts[destinations_[to]] - from);
    };
    for (const auto& [op, taken, otherwise] : jumps_)
      routine_.ops[op].immediate = Destinations{distance(op, taken), distance(op, otherwise)}.packed();
    for (const Join& join : joins_) join.details->choice_length = distance(join.branch, join.block);
  }

  ProgramEmitter& owner_;
  Inspector inspect_;
  Program& program_;
  ir::Function& function_;
  Routine& routine_;
  bool is_kernel_;
  std::vector<ir::Loop> loops_;
  ir::Hoisted hoisted_;
  ir::RegisterAssignment registers_;
  std::array<Slot, ir::RegisterAssignment::bank_count> bank_starts_{};
  std::vector<bool> decisive_;
  std::vector<uint32_t> uses_;
  std::vector<std::optional<Slot>> slots_;
  std::array<std::optional<Slot>, 2> spares_;
  std::vector<BlockId> destinations_;
  std::vector<Jump> jumps_;
  std::optional<ir::ChoiceFinder> choices_;
  std::vector<Join> joins_;
};

Slot ProgramEmitter::new_pool_slot(bool wide) { return -(program_.pool_bytes += bytes_of(wide)); }

void ProgramEmitter::emit(ir::Function& function, uint32_t routine, std::string_view name) {
  RoutineEmitter(*this, function, routine, name).run();
}

void ProgramEmitter::finish() { program_.facts.accesses = program_.accesses; }

}  // namespace warpgrind::cpu
