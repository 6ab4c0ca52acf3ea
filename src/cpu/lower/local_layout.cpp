#include "cpu/lower/local_layout.h"

#include <algorithm>

namespace warpgrind::cpu {

using OperandKind = ptx::Operand::Kind;

LocalLayout::LocalLayout(const ptx::Function& source, ir::Function& function) : source_(source), function_(function) {
  if (std::ranges::count(source.variables, ptx::Space::local, &ptx::Variable::space) == 0) return;
  find_depot_registers();
  for (uint32_t variable = 0; variable < source.variables.size(); ++variable) {
    if (source.variables[variable].space == ptx::Space::local) split(variable);
  }
}

void LocalLayout::find_depot_registers() {
  for (const ptx::Instruction& instruction : source_.instructions) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    if (operands.size() < 2 || operands[0].kind != OperandKind::reg) continue;
    const std::optional<uint32_t> depot = depot_in(operands[1]);
    if (source_.registers[operands[0].index].name.starts_with("%SP")) {
      if (depot) depot_by_register_[operands[0].index] = *depot;
      if (operands[1].kind == OperandKind::variable) depot_by_register_[operands[0].index] = operands[1].index;
    } else if (depot && operands.size() == 3 && operands[2].kind == OperandKind::integer) {
      taken_offsets_[*depot].push_back(operands[2].value);
    }
  }
}

std::optional<uint32_t> LocalLayout::depot_in(const ptx::Operand& operand) const {
  if (operand.kind != OperandKind::reg) return std::nullopt;
  const auto entry = depot_by_register_.find(operand.index);
  return entry == depot_by_register_.end() ? std::nullopt : std::optional(entry->second);
}

uint32_t LocalLayout::add_local(MemoryObject object) {
  object.kind = MemoryKind::local;
  function_.locals.push_back(std::make_shared<const MemoryObject>(std::move(object)));
  return function_.locals.size() - 1;
}

void LocalLayout::split(uint32_t variable) {
  constexpr int64_t widest_access = 16;
  const ptx::Variable& depot = source_.variables[variable];
  const auto size = static_cast<int64_t>(depot.size);
  std::map<int64_t, const ptx::SourceVariable*> starts{{0, nullptr}};
  for (const int64_t offset : taken_offsets_[variable]) starts.try_emplace(offset);
  for (const ptx::DepotVariable& named : source_.depot_variables) {
    if (named.depot != variable || named.source.size == 0) continue;
    const ptx::SourceVariable*& largest = starts[static_cast<int64_t>(named.offset)];
    if (largest == nullptr || largest->size < named.source.size) largest = &named.source;
  }
  for (int64_t begin = 0; begin < std::max<int64_t>(size, 1);) {
    const ptx::SourceVariable* named = starts[begin];
    const auto next = starts.upper_bound(begin);
    const int64_t end = std::min(size, named != nullptr       ? begin + static_cast<int64_t>(named->size)
                                       : next != starts.end() ? next->first
                                                              : size);
    // A nameless stretch may hold several temporaries, which must keep their alignment.
    const int64_t start = named != nullptr ? begin : begin / widest_access * widest_access;
    MemoryObject object{.size = static_cast<uint64_t>(end - start)};
    if (named != nullptr) object.source = *named;

    declared_.push_back(add_local(std::move(object)));
    locals_by_offset_[variable][begin] = {declared_.back(), start};
    begin = std::max(end, begin + 1);
  }
}

ir::Value LocalLayout::address(uint32_t variable, int64_t offset) {
  std::map<int64_t, Part>& locals = locals_by_offset_[variable];
  if (locals.empty()) locals[0] = {add_local({.size = source_.variables[variable].size})};
  const auto& [local, start] = std::prev(locals.upper_bound(std::max<int64_t>(offset, 0)))->second;
  return function_.leaf({ir::ValueInfo::Kind::local_address, true, local, static_cast<uint64_t>(offset - start)});
}

}  // namespace warpgrind::cpu
