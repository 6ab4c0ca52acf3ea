#include "gpu/instrument/printf_call.h"

#include <algorithm>
#include <map>

#include "gpu/instrument/instructions.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;
using Arguments = std::vector<PrintfArgument>;

// Notes what a format reads. Each argument reads as its own offset plus one, which tells where a string's pointer lies.
class Rehearsal final : public PrintfMemory {
 public:
  std::optional<uint64_t> argument(uint32_t offset, uint32_t size) override {
    bytes = std::max(bytes, offset + size);
    return offset + 1;
  }
  std::string text(Address address, size_t /*max_length*/) override {
    strings.push_back(address - 1);
    return {};
  }

  uint32_t bytes = 0;
  std::vector<uint32_t> strings;
};

std::optional<std::string> literal_at(const Provenance& pointer) {
  if (!pointer.source.is_in(ptx::Space::global) || !pointer.is_exact() || !is_literal(pointer.source.variable->name)) {
    return std::nullopt;
  }
  const std::vector<uint8_t>& bytes = pointer.source.variable->initial_bytes;
  const auto begin = bytes.begin() + std::min(bytes.size(), pointer.offset->least);
  return std::string(begin, std::find(begin, bytes.end(), 0));
}

// A double that is a constant, or only passes through, is stored as an integer of the same bits.
PrintfArgument::Class class_of(const Emitter& out, const ptx::Spelling& store, const ptx::Operand& value) {
  using enum PrintfArgument::Class;
  if (store.has_floating_type()) return floating;
  if (ptx::size_of(store.types().back()) < sizeof(double)) return integer;
  const auto computes_it = [&](const ptx::Instruction& instruction) {
    if (value.kind != Kind::reg || std::ranges::count(written_registers(instruction), value.index) == 0) return false;
    const ptx::Spelling spelling(instruction.spelling);
    return !spelling.has_floating_type() &&
           spelling.is_any_of({"add", "sub", "mul", "mad", "div", "rem", "cvt", "cvta"});
  };
  return std::ranges::any_of(out.function.instructions, computes_it) ? integer : unknown;
}

// The compiler fills the buffer right before the call, in the same block.
std::optional<Arguments> stored_arguments(const Emitter& out, uint32_t call, const Provenance& buffer) {
  if (!buffer.is_exact()) return std::nullopt;
  if (buffer.source.kind == Source::Kind::integer) return Arguments();
  uint32_t block = 0;
  for (const ptx::Label& label : out.function.labels) {
    if (label.instruction <= call) block = std::max(block, label.instruction);
  }
  std::map<uint64_t, PrintfArgument> stored;
  for (uint32_t position = call; position-- > block;) {
    const ptx::Instruction& instruction = out.function.instructions[position];
    const ptx::Spelling spelling(instruction.spelling);
    if (spelling.opcode() == "call" && instruction.operands[1].name == "vprintf") break;
    if (spelling.opcode() != "st" || spelling.types().empty()) continue;
    const Provenance target = out.provenances.of(instruction.operands[0]);
    if (target.source != buffer.source || !target.is_exact() || target.offset->least < buffer.offset->least) continue;
    const ptx::Operand& given = instruction.operands[1];
    auto offset = static_cast<uint32_t>(target.offset->least - buffer.offset->least);
    const uint32_t size = ptx::size_of(spelling.types().back());
    for (const ptx::Operand& value : given.kind == Kind::list ? std::span(given.parts) : std::span(&given, 1)) {
      stored.try_emplace(offset, PrintfArgument{offset, size, class_of(out, spelling, value)});
      offset += size;
    }
  }
  // What does not follow on belongs to another variable.
  Arguments arguments;
  uint32_t end = 0;
  for (const auto& [offset, argument] : stored) {
    if (argument.size < 4 || offset != (end + argument.size - 1) / argument.size * argument.size) break;
    arguments.push_back(argument);
    end = offset + argument.size;
  }
  return arguments.empty() ? std::nullopt : std::optional(arguments);
}

}  // namespace

PrintfCall describe_printf(const Emitter& out, uint32_t position, const ptx::Operand& format,
                           const ptx::Operand& buffer) {
  const Provenance place = out.provenances.of(buffer);
  PrintfCall call{stored_arguments(out, position, place)};
  if (call.arguments) {
    if (!call.arguments->empty()) call.bytes = call.arguments->back().offset + call.arguments->back().size;
  } else if (place.source.is_in(ptx::Space::local) && place.is_exact()) {
    const uint64_t size = out.provenances.size_of(place.source);
    call.bytes = size - std::min(size, place.offset->least);
  } else {
    constexpr uint32_t most_bytes = 32 * sizeof(double);
    call.bytes = most_bytes;
  }
  if (const std::optional<std::string> literal = literal_at(out.provenances.of(format))) {
    Rehearsal rehearsal;
    format_printf(*literal, std::nullopt, rehearsal);
    call.has_literal_format = true;
    call.bytes = std::min(call.bytes, rehearsal.bytes);
    call.strings = std::move(rehearsal.strings);
    std::erase_if(call.strings, [&](uint32_t offset) { return offset + sizeof(Address) > call.bytes; });
    return call;
  }
  for (const PrintfArgument& argument : call.arguments.value_or(Arguments())) {
    if (argument.size == sizeof(Address) && argument.type != PrintfArgument::Class::floating) {
      call.strings.push_back(argument.offset);
    }
  }
  return call;
}

}  // namespace warpgrind::gpu
