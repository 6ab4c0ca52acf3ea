// The marks that `--trace`, `--nans` and a profile need in the code, since the passes dissolve lines, variables and
// calls.
#include <algorithm>

#include "cpu/lower/lowering.h"
#include "cpu/machine/control.h"
#include "cpu/machine/counters.h"
#include "model/library_code.h"

namespace warpgrind::cpu {

const ir::Effect marking{.run = run_nothing, .only_looks = true};

namespace {

using Kind = ptx::Operand::Kind;

// The floating-point type with which a function moves one of its parameters or results.
std::optional<ptx::Type> floating_type_of(const ptx::Function& function, uint32_t variable) {
  for (const ptx::Instruction& instruction : function.instructions) {
    const bool names_it = std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
      return operand.kind == Kind::address && operand.parts[0].kind == Kind::variable &&
             operand.parts[0].index == variable;
    });
    if (!names_it) continue;
    const ptx::Spelling spelling(instruction.spelling);
    if (spelling.has_floating_type()) return spelling.types().back();
  }
  return std::nullopt;
}

}  // namespace

void Lowering::mark(OpNotes notes, std::vector<ir::Value> inputs) {
  append({.opcode = ir::Opcode::effect,
          .inputs = std::move(inputs),
          .effect = &marking,
          .notes = std::make_shared<OpNotes>(std::move(notes))});
}

void Lowering::count(const ptx::Instruction& instruction, bool is_inside_guard) {
  using Sort = profile::Tally::Sort;
  static constexpr ir::Effect counting{.run = run_tally, .only_looks = true};
  for (auto [entry, end] = tallies_.equal_range(&instruction - source_.instructions.data()); entry != end; ++entry) {
    const profile::Tally& tally = *entry->second;
    const bool is_access = tally.sort != Sort::stretch && tally.sort != Sort::branch;
    if (is_access != is_inside_guard) continue;
    ir::Instruction op{.opcode = ir::Opcode::effect,
                       .effect = &counting,
                       .notes = std::make_shared<OpNotes>(OpNotes{.tally = entry->second})};
    if (tally.sort == Sort::branch) op.inputs = {read(*instruction.guard, ptx::Type::pred)};
    if (is_access && tally.space != ptx::Space::local) {
      const Pointer place = pointer(operand(tally.operand), tally.space);
      op.inputs = {place.base};
      op.immediate = place.offset;
    }
    append(std::move(op));
  }
}

void Lowering::mark_before(const ptx::Instruction& instruction) {
  if (function_.mark == nullptr || !is_users(site_)) return;
  const bool only_jumps = instruction.opcode() == "bra" && !instruction.guard;
  const bool is_same_line =
      marked_line_ != nullptr && marked_line_->line == site_->line && marked_line_->file == site_->file;
  if (!is_same_line && !only_jumps) {
    marked_line_ = site_;
    mark({.mark = Mark::line}, {});
  }
  if (instruction.opcode() != "bra" || only_jumps || instruction.guard->kind != Kind::reg) return;
  // Unoptimised code negates a condition, to jump over what it guards.
  const ptx::Instruction* definition = subscripts_.definition_of(*instruction.guard);
  const bool is_negated = definition != nullptr && definition->spelling == "not.pred";
  mark({.mark = Mark::test, .type = ptx::element_type_of(ptx::Type::pred)},
       {read(is_negated ? definition->operands[1] : *instruction.guard, ptx::Type::pred)});
}

void Lowering::mark_after(const ptx::Instruction& instruction) {
  if (instruction.operands.empty() || instruction.guard) return;
  if (function_.mark != nullptr && is_users(site_)) {
    for (const ptx::Operand& target : parts(0)) {
      if (target.kind != Kind::reg || known_[target.index].first != block_) continue;
      const std::optional<ptx::SourceVariable>& variable = source_.registers[target.index].source;
      const ir::Value value = known_[target.index].second;
      if (!variable || variable->size > sizeof(uint64_t) || function_.is(value, ir::ValueInfo::Kind::local_address))
        continue;
      const MemoryObject object{.kind = MemoryKind::local, .size = variable->size, .source = *variable};
      mark({.mark = Mark::set, .object = std::make_shared<const MemoryObject>(object), .type = variable->type},
           {value});
    }
  }
  if (!context_.questions.nans || instruction.opcode() != "call" || is_built_in(site_)) return;
  const std::optional<uint32_t> index = module().function_index(operand(1).name);
  if (!index) return;
  const ptx::Function& callee = module().source().functions[*index];
  if (callee.locations.size() > 1 || callee.results.size() != 1 || parts(0).size() != 1 ||
      parts(2).size() != callee.parameters.size())
    return;
  const std::optional<ptx::Type> type = floating_type_of(callee, callee.results[0]);
  if (!type) return;
  const auto value_in = [&](const ptx::Operand& parameter) {
    return load({read(parameter, ptx::Type::u64)}, ptx::Space::param, *type).front();
  };
  std::vector<ir::Value> inputs = {value_in(parts(0)[0])};
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    if (floating_type_of(callee, callee.parameters[i]) == type) inputs.push_back(value_in(parts(2)[i]));
  }
  mark({.text = callee.source_name, .mark = Mark::math_call, .type = ptx::element_type_of(*type)}, std::move(inputs));
}

}  // namespace warpgrind::cpu
