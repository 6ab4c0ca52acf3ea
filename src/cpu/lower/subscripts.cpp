#include "cpu/lower/subscripts.h"

#include <algorithm>

#include "support/text.h"

namespace warpgrind::cpu {
namespace {

using Kind = ptx::Operand::Kind;

constexpr size_t most_steps = 16;
constexpr uint64_t largest_scale = uint64_t{1} << 31;

}  // namespace

Subscripts::Subscripts(const ptx::Function& function, const Declarations& module, const LocalLayout& locals)
    : function_(function), module_(module), locals_(locals), definitions_(function.registers.size()) {
  std::vector<bool> is_written(function.registers.size());
  for (const ptx::Instruction& instruction : function.instructions) {
    if (instruction.operands.empty() || instruction.operands[0].kind != Kind::reg) continue;
    const uint32_t target = instruction.operands[0].index;
    definitions_[target] = is_written[target] || instruction.guard ? nullptr : &instruction;
    is_written[target] = true;
  }
}

const ptx::Instruction* Subscripts::definition_of(const ptx::Operand& operand) const {
  const ptx::Instruction* definition = operand.kind == Kind::reg ? definitions_[operand.index] : nullptr;
  return definition != nullptr && definition->operands.size() > 1 ? definition : nullptr;
}

const ptx::Operand* Subscripts::address_in(const ptx::Instruction& instruction) const {
  const bool is_load = instruction.opcode() == "ld";
  if ((!is_load && instruction.opcode() != "st") || instruction.operands.size() != 2 || instruction.guard)
    return nullptr;
  const ptx::Operand& address = instruction.operands[is_load ? 1 : 0];
  if (address.kind != Kind::address) return nullptr;
  if (address.parts[0].kind == Kind::reg) return address.parts.data();
  if (is_load) return nullptr;
  const auto following = std::span(&instruction, std::to_address(function_.instructions.end()));
  for (const ptx::Instruction& next : following.first(std::min(most_steps, following.size()))) {
    if (next.opcode() != "call") continue;
    return next.operands.size() == 3 && contains(next.operands[1].name, "atomic") ? &instruction.operands[1] : nullptr;
  }
  return nullptr;
}

// nvcc clears and copies a whole array in one flat loop. Unlike a loop of the source, it counts and tests in one
// breath.
bool Subscripts::counts_compilers_loop(const ptx::Instruction& access, const ptx::Operand& index) const {
  constexpr size_t longest_body = 6;
  const auto following = std::span(&access, std::to_address(function_.instructions.end()));
  for (size_t at = 1; at + 1 < std::min(longest_body, following.size()); ++at) {
    const ptx::Instruction& step = following[at];
    if (step.spelling == "add.s64" && step.operands.size() == 3 && step.operands[2].kind == Kind::integer &&
        definition_of(step.operands[1]) == definition_of(index) && following[at + 1].spelling == "setp.lt.u64")
      return true;
  }
  return false;
}

Subscripts::Term Subscripts::term_of(const ptx::Operand& operand) const {
  Term term{&operand};
  const ptx::Instruction* step = definition_of(operand);
  if (step != nullptr && step->operands.size() == 3 && step->operands[2].kind == Kind::integer) {
    const auto number = static_cast<uint64_t>(step->operands[2].value);
    if (step->spelling == "shl.b64" && number < 31) term = {&step->operands[1], uint64_t{1} << number};
    if (step->spelling == "mul.lo.s64" && number - 1 < largest_scale) term = {&step->operands[1], number};
  }
  step = definition_of(*term.index);
  const bool is_widened = step != nullptr && (step->spelling == "cvt.s64.s32" || step->spelling == "cvt.u64.u32");
  if (is_widened && definition_of(step->operands[1]) != nullptr) term.index = &step->operands[1];
  return term;
}

std::shared_ptr<const MemoryObject> Subscripts::array_at(const ptx::Operand& root) const {
  const ptx::Operand* operand = &root;
  for (size_t steps = 0; steps < most_steps; ++steps) {
    const ptx::Instruction* step = definition_of(*operand);
    if (step == nullptr || is_variable(*operand)) break;
    operand = &step->operands[1];
    if (const std::optional<uint32_t> depot = locals_.depot_in(*operand); depot && step->operands.size() == 3) {
      for (const ptx::DepotVariable& local : function_.depot_variables) {
        if (local.depot == *depot && std::cmp_equal(local.offset, step->operands[2].value))
          return std::make_shared<const MemoryObject>(MemoryObject{.kind = MemoryKind::local, .source = local.source});
      }
    }
    if (step->opcode() == "mov" && (operand->kind == Kind::variable || operand->kind == Kind::symbol)) {
      const ptx::Variable* variable =
          operand->kind == Kind::variable ? &function_.variables[operand->index] : module_.declaration(operand->name);
      if (variable == nullptr) break;
      const MemoryKind kind = variable->space == ptx::Space::shared     ? MemoryKind::shared
                              : variable->space == ptx::Space::constant ? MemoryKind::constant
                                                                        : MemoryKind::variable;
      return std::make_shared<const MemoryObject>(describe_variable(*variable, kind));
    }
    if (step->opcode() != "cvta" && step->opcode() != "cvt") break;
  }
  return nullptr;
}

std::vector<Subscripts::InnerIndex> Subscripts::inner_indices_of(const ptx::Instruction& instruction) const {
  const ptx::Operand* base = module_.source().debug ? address_in(instruction) : nullptr;
  if (base == nullptr) return {};
  std::vector<Term> terms;  // Innermost first.
  for (size_t steps = 0; steps < most_steps; ++steps) {
    const ptx::Instruction* sum = definition_of(*base);
    if (sum == nullptr || sum->spelling != "add.s64" || sum->operands.size() != 3 || is_variable(*base)) break;
    if (definition_of(sum->operands[2]) != nullptr) terms.push_back(term_of(sum->operands[2]));
    base = &sum->operands[1];
  }
  const auto is_not_wider = [](const Term& inner, const Term& outer) { return outer.scale <= inner.scale; };
  if (terms.empty() || std::ranges::adjacent_find(terms, is_not_wider) != terms.end()) return {};

  if (counts_compilers_loop(instruction, *terms.front().index)) return {};

  std::vector<InnerIndex> found;
  const std::shared_ptr<const MemoryObject> array = array_at(*base);
  if (array == nullptr || array->source.dimensions.size() < 2) {
    for (size_t i = 0; i + 1 < terms.size(); ++i) {
      if (terms[i + 1].scale % terms[i].scale == 0)
        found.push_back({terms[i].index, terms[i + 1].scale / terms[i].scale});
    }
    return found;
  }
  const std::vector<uint64_t>& extents = array->source.dimensions;
  uint64_t scale = array->source.element_size;
  for (uint32_t dimension = extents.size() - 1; dimension > 0; scale *= extents[dimension--]) {
    const auto term = std::ranges::find(terms, scale, &Term::scale);
    // The index of a dimension with one element has the scale of the next.
    if (term == terms.end() || extents[dimension] < 2) continue;
    found.push_back({term->index, extents[dimension], dimension, array, term + 1 != terms.end()});
  }
  return found;
}

}  // namespace warpgrind::cpu
