#include "gpu/instrument/emitter.h"

#include <fmt/ranges.h>

#include <cstddef>

#include "gpu/instrument/instructions.h"
#include "gpu/instrument/protocol.h"
#include "gpu/instrument/routines.h"
#include "ptx/spelling.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;

std::string with_offset(const std::string& base, int64_t offset) {
  return offset == 0 ? base : fmt::format("{}+{}", base, offset);
}

// Constant variables live in global memory, where every kernel of the module finds them.
std::string spelling_for(const ptx::Instruction& instruction) {
  std::string text(instruction.opcode());
  const ptx::Spelling spelling(instruction.spelling);
  for (const std::string_view modifier : spelling.modifiers()) {
    const bool is_constant = ptx::space_named(modifier) == ptx::Space::constant;
    (text += '.') += !is_constant ? modifier : spelling.opcode() == "ld" ? "global.nc" : "global";
  }
  return text;
}

}  // namespace

std::string declaration_of(const ptx::Variable& variable, std::string_view name) {
  const std::string_view space = variable.space == ptx::Space::param    ? "param"
                                 : variable.space == ptx::Space::local  ? "local"
                                 : variable.space == ptx::Space::shared ? "shared"
                                                                        : "global";
  // A scalar parameter is passed in another way than an array of its size.
  if (variable.space == ptx::Space::param && variable.type != ptx::Type::b8 &&
      variable.size == ptx::size_of(variable.type)) {
    return fmt::format(".param .{} {}", ptx::name_of(variable.type), name);
  }
  std::string text =
      fmt::format(".{} .align {} .b8 {}[{}]", space, variable.alignment, name, std::max<uint64_t>(variable.size, 1));
  if (!variable.initial_bytes.empty()) text += fmt::format(" = {{{}}}", fmt::join(variable.initial_bytes, ", "));
  return text;
}

std::string name_of_own_variable(uint32_t index) { return fmt::format("$v{}", index); }

Emitter::Emitter(const Surroundings& surroundings, PrivateObjects& objects, const ptx::Function& function,
                 const Provenances& provenances, const Site* caller)
    : surroundings(surroundings),
      objects(objects),
      function(function),
      provenances(provenances),
      locals(function, provenances),
      sites_(function, caller),
      is_declared_(function.registers.size()) {}

std::string Emitter::temporary(ptx::Type type) {
  std::string name = fmt::format("%w{}", temporaries_++);
  declarations_ += fmt::format(".reg .{} {};\n", ptx::name_of(type), name);
  return name;
}

std::string Emitter::name_of_register(uint32_t index) {
  std::string name = fmt::format("%r{}", index);
  if (!is_declared_[index]) {
    declarations_ += fmt::format(".reg .{} {};\n", ptx::name_of(function.registers[index].type), name);
  }
  is_declared_[index] = true;
  return name;
}

int64_t Emitter::offset_in(const ptx::Operand& address) const {
  const std::optional<uint32_t> depot = provenances.frame().depot_in(address.parts[0]);
  return depot ? locals.moved({*depot, address.value}) : address.value;
}

std::string Emitter::text_of_symbol(const ptx::Operand& operand) {
  const ptx::Variable* variable = surroundings.module.declaration(operand.name);
  if (variable != nullptr && variable->space == ptx::Space::shared) {
    return with_offset(objects.name_of_shared(*variable), operand.value);
  }
  const Address address = variable != nullptr ? surroundings.address_of_variable(operand.name)
                                              : address_of_function(surroundings, operand.name);
  std::string holder = temporary();
  line("mov.u64 {}, {:#x};", holder, address + operand.value);
  return holder;
}

// Cooperative groups find their grid's barrier in these two, and the driver's own is in no table of ours.
std::string Emitter::text_of_special(const std::string& name) {
  if (name != "%envreg1" && name != "%envreg2") return name;
  std::string half = temporary(ptx::Type::b32);
  line("ld.global.u32 {}, [%context+{}];", half, offsetof(Context, grid_workspace) + (name == "%envreg1" ? 4 : 0));
  return half;
}

std::string Emitter::joined(std::span<const ptx::Operand> operands, std::string_view separator,
                            const Substitutes& substitutes) {
  std::string text;
  for (const ptx::Operand& operand : operands) {
    if (!text.empty()) text += separator;
    text += text_of(operand, substitutes);
  }
  return text;
}

std::string Emitter::text_of(const ptx::Operand& operand, const Substitutes& substitutes) {
  const auto bits = static_cast<uint64_t>(operand.value);
  switch (operand.kind) {
    case Kind::reg: {
      const auto substitute = substitutes.find(operand.index);
      std::string text = substitute != substitutes.end() ? substitute->second : name_of_register(operand.index);
      if (operand.negated) text.insert(0, function.registers[operand.index].type == ptx::Type::pred ? "!" : "-");
      return operand.name.empty() ? text : text + "." + operand.name;
    }
    case Kind::variable:
      if (const ptx::Variable& variable = function.variables[operand.index]; variable.space == ptx::Space::shared)
        return with_offset(objects.name_of_shared(variable), operand.value);
      return with_offset(name_of_own_variable(operand.index), locals.leading_margin(operand.index) + operand.value);
    case Kind::symbol: return text_of_symbol(operand);
    case Kind::special: return text_of_special(operand.name);
    case Kind::label: return fmt::format("$L{}", operand.index);
    case Kind::integer: return operand.value == INT64_MIN ? fmt::format("{:#x}", bits) : std::to_string(operand.value);
    case Kind::f32: return fmt::format("0f{:08X}", static_cast<uint32_t>(bits));
    case Kind::f64: return fmt::format("0d{:016X}", bits);
    case Kind::address: {
      // A name takes only one offset.
      ptx::Operand first = operand.parts[0];
      const bool is_name = first.kind == Kind::variable;
      if (is_name) first.value += operand.value;
      const std::string base = with_offset(text_of(first, substitutes), is_name ? 0 : offset_in(operand));
      const std::string rest = joined(std::span(operand.parts).subspan(1), ", ", substitutes);
      return fmt::format("[{}{}{}]", base, rest.empty() ? "" : ", ", rest);
    }
    case Kind::list: return "{" + joined(operand.parts, ", ", substitutes) + "}";
    case Kind::pair: return joined(operand.parts, "|", substitutes);
    case Kind::sink: break;
  }
  return "_";
}

std::string Emitter::guard_of(const ptx::Instruction& instruction) {
  return instruction.guard ? "@" + text_of(*instruction.guard) + " " : "";
}

void Emitter::skip_unless_guard_holds(const ptx::Instruction& instruction, std::string_view label) {
  if (!instruction.guard) return;
  line("@{}{} bra {};", instruction.guard->negated ? "" : "!", name_of_register(instruction.guard->index), label);
}

void Emitter::copy(const ptx::Instruction& instruction, std::string_view guard, const Substitutes& substitutes,
                   std::string_view result) {
  std::span operands(instruction.operands);
  std::vector<ptx::Operand> moved;
  if (const auto taken = provenances.frame().taken_by(instruction)) {
    moved = instruction.operands;
    moved[2].value = locals.moved(*taken);
    operands = moved;
  }
  const std::string rest = joined(operands.subspan(result.empty() ? 0 : 1), ", ", substitutes);
  line("{}{} {}{}{};", guard, spelling_for(instruction), result, result.empty() ? "" : ", ", rest);
}

uint64_t Emitter::add_probe(const ptx::Instruction& instruction, Probe probe) {
  probe.access.site = site_of(instruction);
  probe.objects = &objects.described();
  surroundings.probes.list.push_back(std::move(probe));
  return surroundings.probes.list.size() - 1;
}

}  // namespace warpgrind::gpu
