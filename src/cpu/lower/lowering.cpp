// The walk over a function's instructions, and its control flow. Operands are in `lowering_operands.cpp`.
#include "cpu/lower/lowering.h"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/machine/control.h"
#include "model/inquiry.h"
#include "model/library_code.h"

namespace warpgrind::cpu {

using ir::Value;

namespace {

const Rule* find_rule(const std::vector<Rule>& rules, std::string_view opcode) {
  const auto rule = std::ranges::lower_bound(rules, opcode, {}, &Rule::opcode);
  return rule != rules.end() && rule->opcode == opcode ? &*rule : nullptr;
}

// An instruction that reports `what` as unsupported and ends the launch.
ir::Instruction not_modelled(std::string what, const Site* site) {
  static constexpr ir::Effect effect{.run = run_not_modelled};
  return {.opcode = ir::Opcode::effect,
          .site = site,
          .effect = &effect,
          .notes = std::make_shared<OpNotes>(OpNotes{std::move(what)})};
}

}  // namespace

ir::Function lower(CompileContext& context, uint32_t function) {
  return Lowering(context, context.module.source().functions[function]).run();
}

MemoryForm memory_form(AccessSite::Action action, ptx::Space space, ptx::Type type, uint32_t count) {
  const uint32_t size = ptx::size_of(type);
  if (size > 8 || count > 4 || size * count > 16) throw NotModelledError();
  return {.access = {.action = action,
                     .width = static_cast<uint8_t>(size * count),
                     .value_width = static_cast<uint8_t>(size)},
          .space = space,
          .signed_value = ptx::is_signed(type) && size < 4};
}

Lowering::Lowering(CompileContext& context, const ptx::Function& source)
    : context_(context),
      source_(source),
      locals_(source, function_),
      sites_(source),
      known_(source.registers.size() + 1, {ir::no_block, ir::no_value}) {
  function_.argument_count = source.is_kernel ? 0 : source.results.size() + source.parameters.size();
  function_.parameter_bytes = context.kernel.parameter_bytes;
  if (context.collector != nullptr) tallies_ = profile::tallies_of(source, context.collector->counts_costs());
  function_.keeps_floats_in_place = context.questions.nans;
  const auto is_this_kernel = [&](const TracedThread& thread) { return is_traced(thread, context.kernel); };
  if (std::ranges::any_of(context.questions.traces, is_this_kernel)) function_.mark = &marking;
}

ir::Function Lowering::run() && {
  function_.new_block();
  site_ = sites_.at(0);
  for (const uint32_t local : locals_.declared_locals()) {
    append(
        {.opcode = ir::Opcode::fresh, .inputs = {function_.leaf({ir::ValueInfo::Kind::local_address, true, local})}});
  }
  if (!source_.unknown_directive.empty())
    append(not_modelled(fmt::format("the PTX directive `{}`", source_.unknown_directive), site_));
  // A return frees what `alloca` gave.
  const auto allocates = [](const ptx::Instruction& instruction) { return instruction.opcode() == "alloca"; };
  if (std::ranges::any_of(source_.instructions, allocates)) stack_at_entry_ = context_.instructions.mark_stack(*this);
  // Most labels only serve the debug sections.
  std::vector<bool> is_target(source_.labels.size());
  for (const ptx::Instruction& instruction : source_.instructions) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind != ptx::Operand::Kind::label) continue;
      is_target[operand.index] = true;
      for (const uint32_t target : source_.labels[operand.index].targets) is_target[target] = true;
    }
  }
  for (uint32_t label = 0; label < is_target.size(); ++label) {
    const uint32_t at = source_.labels[label].instruction;
    if (is_target[label] && !block_at_.contains(at)) block_at_[at] = function_.new_block();
  }
  for (uint32_t at = 0; at <= source_.instructions.size(); ++at) {
    if (const auto target = block_at_.find(at); target != block_at_.end()) {
      jump(target->second);
      start_block(target->second);
      marked_line_ = nullptr;
    }
    if (at < source_.instructions.size()) lower_instruction(source_.instructions[at]);
  }
  end_thread(ir::Block::End::leave);
  std::vector<ir::Variable> variables;
  describe_registers(variables);
  ir::build_ssa(function_, variables);
  return std::move(function_);
}

void Lowering::lower_instruction(const ptx::Instruction& instruction) {
  instruction_ = &instruction;
  site_ = sites_.at(instruction.location);
  modifiers_ = Modifiers(ptx::Spelling(instruction.spelling));
  const auto apply_rule = [&] {
    const ir::BlockId first_block = block_;
    const auto position = static_cast<ptrdiff_t>(function_.blocks[block_].code.size());
    try {
      if (instruction.unreadable) throw NotModelledError();
      count(instruction, true);
      const Rule* rule = find_rule(context_.instructions.rules, modifiers_.opcode());
      rule != nullptr ? rule->lower(*this) : lower_computation();
      if (rule != nullptr && !modifiers_.all_taken()) throw NotModelledError();
    } catch (const NotModelledError& error) {
      const std::string what =
          *error.what() != 0 ? error.what() : fmt::format("the PTX instruction `{}`", instruction.spelling);
      std::vector<ir::Instruction>& code = function_.blocks[first_block].code;
      code.insert(code.begin() + position, not_modelled(what, site_));
    }
  };
  check_inner_indices(instruction);
  count(instruction, false);
  mark_before(instruction);
  if (instruction.guard && instruction.guard->kind == ptx::Operand::Kind::reg) {
    when(read(*instruction.guard, ptx::Type::pred), apply_rule);
  } else {
    apply_rule();
  }
  mark_after(instruction);
}

void Lowering::check_inner_indices(const ptx::Instruction& instruction) {
  static constexpr ir::Effect check{
      .run = run_inner_index_check, .only_looks = true, .only_checks = true, .checks_index = true};
  for (const Subscripts::InnerIndex& inner : subscripts_.inner_indices_of(instruction)) {
    if (!is_users(site_)) return;
    OpNotes notes{.object = inner.array,
                  .inner_index = {0, inner.extent, inner.dimension, inner.array.get(), inner.follows_varying_index}};
    append({.opcode = ir::Opcode::effect,
            .inputs = {read(*inner.index, ptx::Type::u32)},
            .effect = &check,
            .immediate = inner.extent,
            .notes = std::make_shared<OpNotes>(std::move(notes))});
  }
}

void Lowering::lower_computation() {
  if (const auto taken = locals_.taken_by(*instruction_))
    return write(operand(0), locals_.address(taken->variable, taken->offset));
  // In two steps, of which the first is often needless and the second goes into an address.
  if (const std::string& spelling = instruction_->spelling; spelling == "cvt.u64.u16" || spelling == "cvt.u64.u8") {
    const Value narrow = read(operand(1), ptx::Type::u32);
    return write(operand(0), emit().extend_low(narrow, spelling.ends_with("16") ? 2 : 1, false));
  }
  const std::span<const ptx::Operand> results = parts(0);
  std::vector<const ptx::Operand*> operands;
  for (size_t i = 1; i < operand_count(); ++i) {
    for (const ptx::Operand& part : parts(i)) operands.push_back(&part);
  }
  const Semantics* semantics = find_semantics(spelling_of(*instruction_), results.size(), operands.size());
  if (semantics == nullptr) throw NotModelledError();
  modifiers_ = Modifiers(ptx::Spelling(modifiers_.opcode()));
  std::vector<Value> inputs;
  for (size_t i = 0; i < operands.size(); ++i) inputs.push_back(read(*operands[i], semantics->inputs[i]));
  if (semantics->reads_carry) inputs.push_back(get(carry_flag()));
  if (semantics->warp_wide) context_.instructions.gather_whole_warp(*this);
  const std::vector<Value> values = emit().compute(*semantics, std::move(inputs));
  for (size_t i = 0; i < results.size(); ++i) write(results[i], values[i], ptx::is_signed(semantics->results[i]));
  if (semantics->writes_carry) set(carry_flag(), values.back());
}

ir::Instruction& Lowering::append(ir::Instruction instruction) {
  instruction.site = site_;
  if (instruction_ != nullptr) instruction.lowered_from = instruction_->spelling.c_str();
  return function_.blocks[block_].code.emplace_back(std::move(instruction));
}

std::vector<Value> Lowering::effect(const ir::Effect& effect, std::initializer_list<bool> wide_results,
                                    std::vector<Value> inputs, uint64_t immediate) {
  ir::Instruction instruction{
      .opcode = ir::Opcode::effect, .inputs = std::move(inputs), .effect = &effect, .immediate = immediate};
  for (const bool wide : wide_results) instruction.results.push_back(function_.new_result(wide));
  return append(std::move(instruction)).results;
}

std::vector<Value> Lowering::start_agent(const ir::Effect& effect, size_t result_count, std::vector<Value> inputs,
                                         uint64_t immediate, std::vector<MemoryForm> accesses) {
  ir::Instruction instruction{.opcode = ir::Opcode::effect,
                              .inputs = std::move(inputs),
                              .effect = &effect,
                              .immediate = immediate,
                              .notes = std::make_shared<OpNotes>(OpNotes{.agent_accesses = std::move(accesses)})};
  while (instruction.results.size() < result_count) instruction.results.push_back(function_.new_result(false));
  return append(std::move(instruction)).results;
}

std::vector<Value> Lowering::access(ir::Instruction instruction, Pointer pointer, size_t result_count) {
  instruction.inputs.insert(instruction.inputs.begin(), {pointer.base, constant(0)});
  instruction.immediate = pointer.offset;
  const bool wide = instruction.memory.access.value_width == 8;
  while (instruction.results.size() < result_count) instruction.results.push_back(function_.new_result(wide));
  return append(std::move(instruction)).results;
}

std::vector<Value> Lowering::load(Pointer pointer, ptx::Space space, ptx::Type type, uint32_t count) {
  return access({.opcode = ir::Opcode::load, .memory = memory_form(AccessSite::Action::read, space, type, count)},
                pointer, count);
}

void Lowering::store(Pointer pointer, ptx::Space space, ptx::Type type, std::vector<Value> values) {
  const MemoryForm form = memory_form(AccessSite::Action::write, space, type, values.size());
  access({.opcode = ir::Opcode::store, .inputs = std::move(values), .memory = form}, pointer, 0);
}

// Taking the value itself, where it is at hand, lets `note_printf_arguments` see it before locals are promoted.
Value Lowering::passed_value(Value address, ptx::Type type) {
  const std::vector<ir::Instruction>& code = function_.blocks[block_].code;
  const auto store = std::find_if(code.rbegin(), code.rend(), [&](const ir::Instruction& instruction) {
    return instruction.opcode == ir::Opcode::store && instruction.inputs[0] == address;
  });
  if (store != code.rend() && store->immediate == 0 && store->memory.access.value_width == ptx::size_of(type))
    return store->inputs[2];
  return load({address}, ptx::Space::param, type).front();
}

void Lowering::start_block(ir::BlockId block) { block_ = block; }

void Lowering::jump(ir::BlockId to) {
  function_.blocks[block_].end = ir::Block::End::jump;
  function_.blocks[block_].site = site_;
  function_.link(block_, to);
}

void Lowering::fork(Value condition, ir::BlockId taken, ir::BlockId otherwise) {
  jump(taken);
  function_.link(block_, otherwise);
  function_.blocks[block_].end = ir::Block::End::branch;
  function_.blocks[block_].condition = condition;
}

void Lowering::when(Value condition, const std::function<void()>& body) {
  const auto nothing = [] { return std::vector<Value>(); };
  choose(condition, [&] { return body(), nothing(); }, nothing);
}

std::vector<Value> Lowering::choose(Value condition, const std::function<std::vector<Value>()>& taken,
                                    const std::function<std::vector<Value>()>& otherwise) {
  const ir::BlockId first = function_.new_block();
  const ir::BlockId second = function_.new_block();
  const ir::BlockId join = function_.new_block();
  fork(condition, first, second);
  const auto fill = [&](ir::BlockId block, const auto& body) {
    start_block(block);
    std::vector<Value> values = body();
    jump(join);
    return values;
  };
  std::vector<Value> values = fill(first, taken);
  const std::vector<Value> others = fill(second, otherwise);
  start_block(join);
  for (size_t i = 0; i < values.size(); ++i) {
    const Value merged = function_.new_result(function_.is_wide(values[i]));
    function_.blocks[join].phis.push_back(
        {.opcode = ir::Opcode::phi, .results = {merged}, .inputs = {values[i], others[i]}});
    values[i] = merged;
  }
  return values;
}

void Lowering::jump_to_label(uint32_t label) {
  jump(block_at_.at(source_.labels[label].instruction));
  start_block(function_.new_block());
}

void Lowering::end_thread(ir::Block::End end) {
  if (stack_at_entry_ != ir::no_value) context_.instructions.restore_stack(*this, stack_at_entry_);
  function_.blocks[block_].end = end;
  function_.blocks[block_].site = site_;
  start_block(function_.new_block());
}

}  // namespace warpgrind::cpu
