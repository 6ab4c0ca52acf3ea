#include "cpu/program/reach.h"

#include <algorithm>
#include <cstring>

namespace warpgrind::cpu {

Uses::Uses(const AccessSite& access, bool sums) {
  if (access.action == AccessSite::Action::update && access.scope != Scope::block) {
    bits_ = access.width | (sums ? 0 : other_than_sum);
  } else {
    bits_ = access.writes() ? write : read;
  }
}

Reach::Reach(const std::map<Uses, PointerSources>& sources, std::span<const std::byte> arguments) {
  const AddressSpace& memory = AddressSpace::instance();
  const bool has_atomics = std::ranges::any_of(sources, [](const auto& entry) { return entry.first.has_atomics(); });
  for (const auto& entry : sources) {
    const Uses uses = entry.first;
    if (!uses.writes() && !has_atomics) continue;
    const auto add = [&](Address address) {
      const Allocation* allocation = memory.find(address);
      uses_.emplace_back(allocation != nullptr ? allocation : memory.nearest(address), uses);
    };
    if (entry.second.anywhere) everywhere_ |= uses;
    std::ranges::for_each(entry.second.addresses, add);
    for (const uint32_t offset : entry.second.parameter_offsets) {
      Address address = 0;
      std::memcpy(&address, arguments.data() + offset, sizeof address);
      add(address);
    }
  }
}

Uses Reach::uses_of(const Allocation& allocation) const {
  Uses all = everywhere_;
  for (const auto& [reached, uses] : uses_) {
    if (reached == &allocation) all |= uses;
  }
  return all;
}

}  // namespace warpgrind::cpu
