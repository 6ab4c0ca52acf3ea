#include "cpu/lower/local_layout.h"

namespace warpgrind::cpu {

LocalLayout::LocalLayout(const ptx::Function& source, ir::Function& function)
    : Frame(source), source_(source), function_(function) {
  for (const Part& part : parts())
    declared_.push_back(
        add_local({.size = part.size, .source = part.source != nullptr ? *part.source : ptx::SourceVariable()}));
}

uint32_t LocalLayout::add_local(MemoryObject object) {
  object.kind = MemoryKind::local;
  function_.locals.push_back(std::make_shared<const MemoryObject>(std::move(object)));
  return function_.locals.size() - 1;
}

ir::Value LocalLayout::address(uint32_t variable, int64_t offset) {
  const auto within = [&](uint32_t local, int64_t start) {
    return function_.leaf({ir::ValueInfo::Kind::local_address, true, local, static_cast<uint64_t>(offset - start)});
  };
  if (source_.variables[variable].space == ptx::Space::local) {
    const uint32_t part = part_at({variable, offset});
    return within(declared_[part], parts()[part].start);
  }
  const auto [entry, is_new] = local_of_parameter_.try_emplace(variable);
  if (is_new) entry->second = add_local({.size = source_.variables[variable].size});
  return within(entry->second, 0);
}

}  // namespace warpgrind::cpu
