#include "cpu/program/reach.h"

#include <algorithm>
#include <cstring>

namespace warpgrind::cpu {

Uses::Uses(const AccessSite& access, bool sums) {
  if (access.action == AccessSite::Action::update && access.scope >= Scope::device) {
    bits_ = access.width | (sums ? 0 : other_than_sum);
  } else {
    bits_ = access.writes() ? write : read;
  }
}

std::vector<const Allocation*> PointerSources::allocations(std::span<const std::byte> arguments) const {
  const AddressSpace& memory = AddressSpace::instance();
  std::vector<const Allocation*> all;
  const auto add = [&](Address address) {
    const Allocation* allocation = memory.find(address);
    if (allocation == nullptr) allocation = memory.nearest(address);
    if (allocation != nullptr) all.push_back(allocation);
  };
  std::ranges::for_each(addresses, add);
  for (const uint32_t offset : parameter_offsets) {
    Address address = 0;
    std::memcpy(&address, arguments.data() + offset, sizeof address);
    add(address);
  }
  return all;
}

Reach::Reach(const std::map<Uses, PointerSources>& sources, std::span<const std::byte> arguments) {
  const bool has_atomics = std::ranges::any_of(sources, [](const auto& entry) { return entry.first.has_atomics(); });
  for (const auto& [uses, pointers] : sources) {
    if (!uses.writes() && !has_atomics) continue;
    if (pointers.anywhere) everywhere_ |= uses;
    for (const Allocation* allocation : pointers.allocations(arguments)) uses_.emplace_back(allocation, uses);
  }
}

Uses Reach::uses_of(const Allocation& allocation) const {
  Uses all = everywhere_;
  for (const auto& [reached, uses] : uses_) {
    if (reached->base == allocation.base) all |= uses;
  }
  return all;
}

}  // namespace warpgrind::cpu
