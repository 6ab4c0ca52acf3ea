#include "gpu/instrument/provenance.h"

#include <algorithm>
#include <bit>
#include <set>
#include <span>

#include "gpu/instrument/instructions.h"

namespace warpgrind::gpu {
namespace {

using Kind = Source::Kind;
using OperandKind = ptx::Operand::Kind;
using MaybeRange = std::optional<Range>;

uint32_t alignment_of(uint64_t value) { return 1U << std::countr_zero(value | Provenance::most_alignment); }

MaybeRange range(uint64_t least, uint64_t most) {
  return least <= most && most < uint64_t{1} << 31 ? MaybeRange({least, most}) : std::nullopt;
}

Provenance integer(uint64_t alignment = 1, MaybeRange values = std::nullopt) {
  return {{Kind::integer}, alignment_of(alignment), values};
}

Provenance constant(int64_t value) { return integer(value, range(value, value)); }
Provenance unknown(Kind kind) { return {{kind}, 1}; }
bool is(const Provenance& value, Kind kind) { return value.source.kind == kind; }
bool touches_private(const Provenance& value) { return is(value, Kind::tainted) || value.source.is_private(); }
Provenance as_integer(const Provenance& value) { return is(value, Kind::integer) ? value : integer(); }

uint32_t smaller_stride(const Provenance& a, const Provenance& b) {
  return a.stride == 0 || b.stride == 0 ? std::max(a.stride, b.stride) : std::min(a.stride, b.stride);
}

Provenance either(const Provenance& a, const Provenance& b) {
  if (is(a, Kind::unset) || is(b, Kind::unset)) return is(a, Kind::unset) ? b : a;
  // No member may ever go back to what it was, or the analysis would not end.
  if (a.source != b.source)
    return {{touches_private(a) || touches_private(b) ? Kind::tainted : Kind::mixed}, 1, {}, smaller_stride(a, b)};
  // Giving up a range that changes keeps the analysis of loops short.
  return {a.source,
          std::min(a.alignment, b.alignment),
          a.offset == b.offset ? a.offset : std::nullopt,
          smaller_stride(a, b),
          a.is_global && b.is_global,
          std::min(a.rounded_to, b.rounded_to)};
}

Provenance sum(Provenance a, Provenance b) {
  if (is(a, Kind::integer) || (b.is_global && !a.is_global)) std::swap(a, b);
  if (!is(b, Kind::integer)) {
    if (touches_private(a) || touches_private(b)) return unknown(Kind::tainted);
    if (!a.is_global || b.is_global) return unknown(Kind::mixed);
    b = integer();
  }
  if (b.offset != Range{}) a.rounded_to = 0;
  a.alignment = std::min(a.alignment, b.alignment);
  a.stride = smaller_stride(a, b);
  a.offset =
      a.offset && b.offset ? range(a.offset->least + b.offset->least, a.offset->most + b.offset->most) : std::nullopt;
  return a;
}

// Only to a word or half of one, as code does that builds a narrow atomic from a wider one.
Provenance rounded_down(const Provenance& address, uint64_t low_bits) {
  Provenance result = sum(address, integer());
  if (low_bits == 1 || low_bits == 3) result.rounded_to = low_bits + 1;
  return result;
}

Provenance difference(const Provenance& a, const Provenance& b) {
  if (is(b, Kind::integer) && !is(a, Kind::integer) && b.offset && !b.is_exact())
    return rounded_down(a, b.offset->most);
  if (is(b, Kind::integer)) return sum(a, integer(b.alignment));
  if (a.source == b.source && is(a, Kind::variable)) return integer();
  if (touches_private(a) || touches_private(b)) return unknown(Kind::tainted);
  return a.is_global && !b.is_global ? sum(a, integer()) : integer();
}

Provenance product(const Provenance& a, const Provenance& b) {
  Provenance result = integer(
      uint64_t{a.alignment} * b.alignment,
      a.offset && b.offset ? range(a.offset->least * b.offset->least, a.offset->most * b.offset->most) : std::nullopt);
  if (b.is_exact()) result.stride = b.offset->least;
  return result;
}

// A narrow type may wrap a value, or read it as negative.
Provenance within(Provenance value, const ptx::Spelling& spelling) {
  for (const ptx::Type type : spelling.types()) {
    const uint32_t bits = (8 * ptx::size_of(type)) - (ptx::is_signed(type) ? 1 : 0);
    if (value.offset && bits < 32 && value.offset->most >> bits != 0) value.offset.reset();
  }
  return value;
}

bool is_constant(const ptx::Instruction& instruction, size_t operand) {
  return instruction.operands[operand].kind == OperandKind::integer;
}

// For inputs that hold no shared or local address.
Provenance computed(const ptx::Instruction& instruction, const ptx::Spelling& spelling,
                    std::span<const Provenance> inputs) {
  if (inputs.size() != 2 || spelling.has_floating_type()) return integer();
  const Provenance a = within(as_integer(inputs[0]), spelling);
  const Provenance b = within(as_integer(inputs[1]), spelling);
  const std::string_view opcode = spelling.opcode();
  if (opcode == "mul" && !spelling.has("hi")) {
    return spelling.has("wide") ? product(a, b) : within(product(a, b), spelling);
  }
  if (opcode == "or" || opcode == "xor") return integer(std::min(a.alignment, b.alignment));
  if (opcode == "and") {
    return integer(std::max(a.alignment, b.alignment), b.offset ? range(0, b.offset->most) : std::nullopt);
  }
  const auto count = static_cast<uint64_t>(instruction.operands[2].value);
  if (!is_constant(instruction, 2) || count >= 31) return integer();
  if (opcode == "shl") return within(product(a, constant(int64_t{1} << count)), spelling);
  return integer(1, opcode == "shr" && a.offset ? range(0, a.offset->most >> count) : std::nullopt);
}

}  // namespace

Provenances::Provenances(const Declarations& module, const ptx::Function& function, const Kernel& kernel)
    : module_(module),
      function_(function),
      kernel_(kernel),
      frame_(function),
      registers_(function.registers.size(), integer()) {
  // What nothing writes holds anything.
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const uint32_t target : written_registers(instruction)) registers_[target] = {};
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const ptx::Instruction& instruction : function.instructions) {
      const std::vector<uint32_t> written = written_registers(instruction);
      for (size_t part = 0; part < written.size(); ++part) {
        Provenance& known = registers_[written[part]];
        const Provenance joined = either(known, result_of(instruction, part, written[part]));
        changed |= joined != known;
        known = joined;
      }
    }
  }
  if (!frame_.parts().empty()) find_stray_locals();
}

void Provenances::find_stray_locals() {
  // What `printf` and its like are given is read by our own routines.
  std::set<uint32_t> harmless;
  for (const ptx::Instruction& call : function_.instructions) {
    if (call.opcode() != "call" || !module_.is_external(call.operands[1])) continue;
    for (const ptx::Operand& passed : call.operands[2].parts) harmless.insert(passed.index);
  }
  std::set<uint32_t> strays;
  for (const ptx::Instruction& instruction : function_.instructions) {
    if (instruction.operands.size() < 2 || frame_.taken_by(instruction)) continue;
    const ptx::Operand& first = instruction.operands[0];
    if (first.kind == OperandKind::address && first.parts[0].kind == OperandKind::variable &&
        harmless.contains(first.parts[0].index))
      continue;
    const bool passes_on = ptx::Spelling(instruction.spelling).is_any_of({"st", "atom", "call"});
    if (!passes_on && (first.kind == OperandKind::address || !is(of(first), Kind::tainted))) continue;
    for (const ptx::Operand& given : std::span(instruction.operands).subspan(1)) {
      for (const ptx::Operand& value :
           given.kind == OperandKind::list ? std::span(given.parts) : std::span(&given, 1)) {
        if (const Source source = of(value).source; source.is_in(ptx::Space::local)) strays.insert(source.index);
      }
    }
  }
  stray_locals_.assign(strays.begin(), strays.end());
}

uint64_t Provenances::size_of(const Source& source) const {
  return source.is_in(ptx::Space::local) ? frame_.parts()[source.index].size : source.variable->size;
}

uint32_t Provenances::alignment_of(const Source& source) const {
  const int64_t start = source.is_in(ptx::Space::local) ? frame_.parts()[source.index].start : 0;
  return 1U << std::countr_zero(static_cast<uint64_t>(start) | source.variable->alignment);
}

Provenance Provenances::of_local(ptx::Frame::Place place) const {
  const uint32_t part = frame_.part_at(place);
  Provenance result = constant(place.offset - frame_.parts()[part].start);
  result.source = {Kind::variable, part, &function_.variables[place.variable]};
  return result;
}

Provenance Provenances::of_variable(const ptx::Variable* variable, int64_t offset) const {
  if (variable == nullptr || variable->space == ptx::Space::param || variable->space == ptx::Space::local)
    return unknown(Kind::mixed);
  const bool is_global = variable->space == ptx::Space::global || variable->space == ptx::Space::constant;
  return {{Kind::variable, 0, variable}, gpu::alignment_of(offset), range(offset, offset), 0, is_global};
}

Provenance Provenances::of(const ptx::Operand& operand) const {
  switch (operand.kind) {
    case OperandKind::reg: return registers_[operand.index];
    case OperandKind::variable:
      if (function_.variables[operand.index].space == ptx::Space::local)
        return of_local({operand.index, operand.value});
      return of_variable(&function_.variables[operand.index], operand.value);
    case OperandKind::symbol: return of_variable(module_.declaration(operand.name), operand.value);
    case OperandKind::integer: return constant(operand.value);
    case OperandKind::address: {
      if (const auto depot = frame_.depot_in(operand.parts[0])) return of_local({*depot, operand.value});
      const Provenance base = of(operand.parts[0]);
      return is(base, Kind::unset) ? base : sum(base, constant(operand.value));
    }
    case OperandKind::special:
      if (operand.name.starts_with("%tid.")) return integer(1, range(0, 1023));
      return operand.name == "%laneid" ? integer(1, range(0, warp_size - 1)) : integer();
    case OperandKind::list: {
      const auto shared = [&](const ptx::Operand& part) { return touches_private(of(part)); };
      return unknown(std::ranges::any_of(operand.parts, shared) ? Kind::tainted : Kind::mixed);
    }
    default: return integer();
  }
}

Provenance Provenances::loaded_by(const ptx::Instruction& instruction, size_t part, uint32_t target) const {
  const ptx::Spelling spelling(instruction.spelling);
  if (spelling.types().empty() || spelling.has_floating_type()) return integer();
  const ptx::Type type = spelling.types().back();
  if (ptx::size_of(type) != sizeof(Address) || ptx::size_of(function_.registers[target].type) != sizeof(Address)) {
    return type == ptx::Type::u8 ? integer(1, range(0, UINT8_MAX)) : integer();
  }
  const ptx::Operand& address = instruction.operands[1];
  if (function_.is_kernel && spelling.is_in(ptx::Space::param) && address.parts[0].kind == OperandKind::variable) {
    const auto number = std::ranges::find(function_.parameters, address.parts[0].index) - function_.parameters.begin();
    const bool is_whole = instruction.operands[0].parts.size() <= written_registers(instruction).size();
    if (static_cast<size_t>(number) < kernel_.parameters.size() && is_whole) {
      const uint64_t offset = kernel_.parameters[number].offset + address.value + (part * sizeof(Address));
      if (offset + sizeof(Address) <= kernel_.parameter_bytes)
        return {{Kind::parameter, static_cast<uint32_t>(offset)}};
    }
  }
  return {{Kind::loaded, target}};
}

Provenance Provenances::result_of(const ptx::Instruction& instruction, size_t part, uint32_t target) const {
  const ptx::Spelling spelling(instruction.spelling);
  if (function_.registers[target].type == ptx::Type::pred) return integer();
  if (spelling.is_any_of({"ld", "ldu", "atom"})) return loaded_by(instruction, part, target);
  if (const auto taken = frame_.taken_by(instruction)) return of_local(*taken);
  std::vector<Provenance> inputs;
  for (const ptx::Operand& operand : std::span(instruction.operands).subspan(1)) inputs.push_back(of(operand));
  if (std::ranges::any_of(inputs, [](const Provenance& input) { return is(input, Kind::unset); })) return {};

  const std::string_view opcode = spelling.opcode();
  const bool is_plain = instruction.operands[0].kind == OperandKind::reg && !inputs.empty() &&
                        !spelling.has_floating_type() && !spelling.has("sat") && !spelling.has("cc");
  if (is_plain && opcode == "mov") return inputs[0];
  if (is_plain && opcode == "cvta") {
    if (is(inputs[0], Kind::integer)) inputs[0] = unknown(Kind::mixed);
    inputs[0].is_global = spelling.is_in(ptx::Space::global) || spelling.is_in(ptx::Space::constant);
    return inputs[0];
  }
  if (is_plain && opcode == "cvt") {
    const bool keeps_address =
        std::ranges::all_of(spelling.types(), [](ptx::Type type) { return ptx::size_of(type) >= 4; });
    if (is(inputs[0], Kind::integer)) return within(inputs[0], spelling);
    if (keeps_address && (is(inputs[0], Kind::variable) || is(inputs[0], Kind::loaded))) return inputs[0];
  }
  if (is_plain && inputs.size() >= 2) {
    if (opcode == "selp") return either(inputs[0], inputs[1]);
    if (opcode == "add") return within(sum(inputs[0], inputs[1]), spelling);
    if (opcode == "sub") return difference(inputs[0], inputs[1]);
    // The compiler adds so where it knows the low bits to be clear.
    if (opcode == "or" && inputs[0].source.is_private() && inputs[1].is_exact() && is(inputs[1], Kind::integer) &&
        inputs[1].offset->most < alignment_of(inputs[0].source)) {
      return sum(inputs[0], inputs[1].offset->most < inputs[0].alignment ? inputs[1] : integer());
    }
    // Rounding an address down.
    if (opcode == "and" && !is(inputs[0], Kind::integer) && is_constant(instruction, 2) &&
        instruction.operands[2].value < 0) {
      return rounded_down(inputs[0], ~instruction.operands[2].value);
    }
    if (opcode == "mad" && inputs.size() == 3 && !spelling.has("hi") && !touches_private(inputs[0]) &&
        !touches_private(inputs[1])) {
      return within(sum(inputs[2], product(as_integer(inputs[0]), as_integer(inputs[1]))), spelling);
    }
  }
  if (std::ranges::any_of(inputs, touches_private)) return unknown(Kind::tainted);
  return is_plain ? computed(instruction, spelling, inputs) : integer();
}

}  // namespace warpgrind::gpu
