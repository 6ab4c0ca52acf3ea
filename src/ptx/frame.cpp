#include "ptx/frame.h"

#include <algorithm>
#include <map>

namespace warpgrind::ptx {

Frame::Frame(const Function& function) {
  if (std::ranges::count(function.variables, Space::local, &Variable::space) == 0) return;
  for (const Instruction& instruction : function.instructions) {
    const std::vector<Operand>& operands = instruction.operands;
    if (operands.size() < 2 || operands[0].kind != Operand::Kind::reg) continue;
    if (!function.registers[operands[0].index].name.starts_with("%SP")) continue;
    if (const std::optional<uint32_t> depot = depot_in(operands[1])) depot_by_register_[operands[0].index] = *depot;
    if (operands[1].kind == Operand::Kind::variable && function.variables[operands[1].index].space == Space::local)
      depot_by_register_[operands[0].index] = operands[1].index;
  }
  for (uint32_t variable = 0; variable < function.variables.size(); ++variable) {
    if (function.variables[variable].space == Space::local) split(function, variable);
  }
}

std::optional<uint32_t> Frame::depot_in(const Operand& operand) const {
  if (operand.kind != Operand::Kind::reg) return std::nullopt;
  const auto entry = depot_by_register_.find(operand.index);
  return entry == depot_by_register_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<Frame::Place> Frame::taken_by(const Instruction& instruction) const {
  const std::vector<Operand>& operands = instruction.operands;
  if (operands.size() != 3 || operands[2].kind != Operand::Kind::integer) return std::nullopt;
  const std::optional<uint32_t> depot = depot_in(operands[1]);
  return depot && instruction.opcode() == "add" ? std::optional(Place{*depot, operands[2].value}) : std::nullopt;
}

void Frame::split(const Function& function, uint32_t variable) {
  constexpr int64_t widest_access = 16;
  const auto size = static_cast<int64_t>(function.variables[variable].size);
  std::map<int64_t, const SourceVariable*> starts{{0, nullptr}};
  for (const Instruction& instruction : function.instructions) {
    if (const auto taken = taken_by(instruction); taken && taken->variable == variable)
      starts.try_emplace(taken->offset);
  }
  for (const DepotVariable& named : function.depot_variables) {
    if (named.depot != variable || named.source.size == 0) continue;
    const SourceVariable*& largest = starts[static_cast<int64_t>(named.offset)];
    if (largest == nullptr || largest->size < named.source.size) largest = &named.source;
  }
  for (int64_t begin = 0; begin < std::max<int64_t>(size, 1);) {
    const SourceVariable* named = starts[begin];
    const auto next = starts.upper_bound(begin);
    const int64_t end = std::min(size, named != nullptr       ? begin + static_cast<int64_t>(named->size)
                                       : next != starts.end() ? next->first
                                                              : size);
    // A nameless stretch may hold several temporaries.
    const int64_t start = named != nullptr ? begin : begin / widest_access * widest_access;
    parts_.push_back({variable, begin, start, static_cast<uint64_t>(end - start), named});
    begin = std::max(end, begin + 1);
  }
}

uint32_t Frame::part_at(Place place) const {
  const auto after = std::ranges::upper_bound(parts_, std::pair(place.variable, std::max<int64_t>(place.offset, 0)), {},
                                              [](const Part& part) { return std::pair(part.variable, part.begin); });
  return after - parts_.begin() - 1;
}

}  // namespace warpgrind::ptx
