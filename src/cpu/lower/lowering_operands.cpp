#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "cpu/base/addresses.h"
#include "cpu/lower/lowering.h"
#include "cpu/program/special_registers.h"
#include "model/library_code.h"

namespace warpgrind::cpu {
namespace {

using ir::Value;
using Kind = ptx::Operand::Kind;

// PTX ISA, "Constants": a floating-point literal is converted to the type of the instruction that uses it.
uint64_t literal_bits(const ptx::Operand& literal, ptx::Type type) {
  const auto bits = static_cast<uint64_t>(literal.value);
  if (type == ptx::Type::pred) return bits != 0 ? 1 : 0;
  const bool to_single = type == ptx::Type::f32;
  if ((!to_single && type != ptx::Type::f64) || literal.kind == (to_single ? Kind::f32 : Kind::f64)) return bits;
  const double number = literal.kind == Kind::integer ? static_cast<double>(literal.value)
                        : literal.kind == Kind::f32   ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                                      : std::bit_cast<double>(bits);
  return to_single ? std::bit_cast<uint32_t>(static_cast<float>(number)) : std::bit_cast<uint64_t>(number);
}

}  // namespace

const ptx::Operand& Lowering::operand(size_t index) const {
  if (index >= operand_count()) throw NotModelledError();
  return instruction_->operands[index];
}

std::span<const ptx::Operand> Lowering::parts(size_t index) const {
  const ptx::Operand& whole = operand(index);
  if (whole.kind == Kind::list || whole.kind == Kind::pair) return whole.parts;
  return {&whole, 1};
}

bool Lowering::is_wide(uint32_t variable) const {
  return variable != carry_flag() && ptx::size_of(source_.registers[variable].type) == 8;
}

Value Lowering::get(uint32_t variable) {
  if (known_[variable].first != block_) {
    known_[variable] = {block_, function_.new_result(is_wide(variable))};
    append({.opcode = ir::Opcode::get_variable, .results = {known_[variable].second}, .immediate = variable});
  }
  return known_[variable].second;
}

void Lowering::set(uint32_t variable, Value value) {
  known_[variable] = {block_, value};
  append({.opcode = ir::Opcode::set_variable, .inputs = {value}, .immediate = variable});
}

Value Lowering::read(const ptx::Operand& operand, ptx::Type type) {
  const bool wide = ptx::size_of(type) == 8;
  switch (operand.kind) {
    case Kind::reg: {
      if (const auto depot = locals_.depot_in(operand)) return emit().resize(locals_.address(*depot, 0), wide);
      const Value held = get(operand.index);
      const Value value = emit().resize(held, wide);
      // A video instruction's signs and selectors are part of its semantics.
      return operand.negated && type == ptx::Type::pred ? emit().compute("not.pred", {value}) : value;
    }
    case Kind::integer:
    case Kind::f32:
    case Kind::f64: return constant(literal_bits(operand, type), wide);
    case Kind::special: return emit().resize(read_special(operand), wide);
    case Kind::variable:
    case Kind::symbol: return emit().resize(address_of(operand, operand.value), wide);
    default: throw NotModelledError();
  }
}

void Lowering::write(const ptx::Operand& operand, Value value, bool is_signed) {
  if (operand.kind == Kind::sink) return;
  if (operand.kind != Kind::reg || ptx::size_of(source_.registers[operand.index].type) > 8) {
    throw NotModelledError();
  }
  set(operand.index, emit().resize(value, is_wide(operand.index), is_signed));
}

Value Lowering::read_special(const ptx::Operand& operand) {
  if (const ir::Effect* clock = context_.instructions.find_clock(operand.name))
    return effect(*clock, {true}, {}).front();
  static const auto* const reserved =
      new ptx::Variable{.name = std::string(reserved_shared_name), .space = ptx::Space::shared, .size = 1024};
  if (operand.name == "%reserved_smem_offset_1") return shared_address(*reserved, 0);
  const auto index = find_special_register(operand.name);
  if (!index) throw NotModelledError(fmt::format("the special register `{}`", operand.name));
  return function_.leaf({ir::ValueInfo::Kind::special, false, *index});
}

// Static variables lie at the top, in no GPU's order but as well aligned as a GPU may leave them. Dynamic memory
// follows them on a GPU, and where bulk copies need that, it gets the alignment that it has there.
uint32_t Lowering::place_shared(const ptx::Variable& variable, bool is_dynamic) {
  constexpr uint32_t least = 16;
  constexpr uint32_t most = 1024;
  if (!is_dynamic) {
    const auto size = static_cast<uint32_t>(std::min<uint64_t>(variable.size, context_.lowest_static_place));
    const uint32_t alignment = std::max(variable.alignment, std::clamp(std::bit_ceil(size), 128U, most));
    return context_.lowest_static_place = (context_.lowest_static_place - size) / alignment * alignment;
  }
  if (!context_.module.may_have_clusters()) return most;
  uint32_t alignment = std::max(least, variable.alignment);
  for (const ptx::Variable& other : context_.module.source().variables) {
    if (other.space == ptx::Space::shared && other.size == 0) alignment = std::max(alignment, other.alignment);
  }
  return most + ((context_.kernel.static_shared_bytes + alignment - 1) / alignment * alignment % most);
}

Value Lowering::shared_address(const ptx::Variable& variable, int64_t offset) {
  const bool dynamic = variable.size == 0 && variable.linkage == ptx::Linkage::external;
  std::vector<MemoryObject>& objects = context_.program.shared_objects;
  const auto [entry, added] = context_.shared_objects.try_emplace(dynamic ? nullptr : &variable, objects.size());
  if (entry->second >= addresses::max_shared_objects) {
    throw NotModelledError(fmt::format("more than {} shared variables in one kernel", addresses::max_shared_objects));
  }
  if (added) {
    objects.push_back(describe_variable(variable, dynamic ? MemoryKind::dynamic_shared : MemoryKind::shared));
    objects.back().base = addresses::shared_window + addresses::shared(entry->second) + place_shared(variable, dynamic);
  }
  return constant(objects[entry->second].base - addresses::shared_window + offset, true);
}

// An address in the variable's own space. Only for shared memory does that differ from its generic address.
Value Lowering::address_of(const ptx::Operand& operand, int64_t offset) {
  const ptx::Variable* variable =
      operand.kind == Kind::variable ? &source_.variables[operand.index] : context_.module.declaration(operand.name);
  if (variable != nullptr && variable->space == ptx::Space::shared) return shared_address(*variable, offset);
  if (operand.kind == Kind::symbol) {
    const auto address = context_.module.address_of(operand.name);
    if (!address) throw NotModelledError(fmt::format("the device symbol `{}`, which no module defines", operand.name));
    return constant(*address + offset, true);
  }
  if (variable->space != ptx::Space::local && variable->space != ptx::Space::param) throw NotModelledError();
  const size_t result = std::ranges::find(source_.results, operand.index) - source_.results.begin();
  const size_t parameter = std::ranges::find(source_.parameters, operand.index) - source_.parameters.begin();
  if (result == source_.results.size() && parameter == source_.parameters.size()) {
    return locals_.address(operand.index, offset);
  }
  if (source_.is_kernel)
    return constant(addresses::parameters + context_.kernel.parameters.at(parameter).offset + offset, true);
  const auto position = static_cast<uint32_t>(result < source_.results.size() ? result : result + parameter);
  const Value argument = function_.leaf({ir::ValueInfo::Kind::argument, true, position});
  return offset == 0 ? argument : emit().compute("add.s64", {argument, constant(offset, true)});
}

Value Lowering::to_generic(Value address, ptx::Space space) {
  const Value wide = emit().resize(address, true);
  return space == ptx::Space::shared ? emit().compute("add.s64", {wide, constant(addresses::shared_window, true)})
                                     : wide;
}

Lowering::Pointer Lowering::pointer(const ptx::Operand& operand, ptx::Space space) {
  if (operand.kind != Kind::address || operand.parts.size() != 1) throw NotModelledError();
  const ptx::Operand& base = operand.parts[0];
  if (const auto depot = locals_.depot_in(base)) return {locals_.address(*depot, operand.value), 0};
  if (base.kind == Kind::variable || base.kind == Kind::symbol) {
    const ptx::Variable* variable =
        base.kind == Kind::variable ? &source_.variables[base.index] : context_.module.declaration(base.name);
    if (variable != nullptr) space = variable->space;
    if (space == ptx::Space::local) return {address_of(base, base.value + operand.value), 0};
  }
  return {to_generic(read(base, ptx::Type::u64), space), operand.value};
}

Value Lowering::address(size_t operand_index, ptx::Space space) {
  ptx::Operand start = operand(operand_index);
  start.parts.resize(std::min<size_t>(start.parts.size(), 1));
  const Pointer found = pointer(start, space);
  return emit().compute("add.s64", {found.base, constant(found.offset, true)});
}

// A variable that is never set is a register that is never written, and the debug sections name only its copies.
void Lowering::describe_registers(std::vector<ir::Variable>& variables) {
  std::vector<const ptx::SourceVariable*> names;
  for (const ptx::Register& reg : source_.registers) names.push_back(reg.source ? &*reg.source : nullptr);
  for (auto move = source_.instructions.rbegin(); move != source_.instructions.rend(); ++move) {
    if (!move->spelling.starts_with("mov.") || move->operands.size() != 2) continue;
    const ptx::Operand& to = move->operands[0];
    const ptx::Operand& from = move->operands[1];
    if (to.kind == Kind::reg && from.kind == Kind::reg && names[from.index] == nullptr)
      names[from.index] = names[to.index];
  }
  std::vector<bool> is_read(names.size() + 1);
  function_.for_each_instruction([&](const ir::Instruction& instruction) {
    if (instruction.opcode == ir::Opcode::get_variable) is_read[instruction.immediate] = true;
  });
  const auto nameless = static_cast<uint32_t>(function_.unset.size());
  function_.unset.emplace_back();
  for (uint32_t variable = 0; variable <= carry_flag(); ++variable) {
    const bool named = variable != carry_flag() && is_read[variable] && names[variable] != nullptr;
    variables.push_back({is_wide(variable), named ? static_cast<uint32_t>(function_.unset.size()) : nameless});
    if (!named) continue;
    function_.unset.push_back(std::make_shared<const MemoryObject>(
        MemoryObject{.kind = MemoryKind::local, .size = names[variable]->size, .source = *names[variable]}));
  }
}

}  // namespace warpgrind::cpu
