#include "gpu/object_table.h"

#include <new>

#include "memory/address_space.h"

namespace warpgrind::gpu {
namespace {

constexpr Address slot_bytes = Address{1} << AddressSpace::slot_shift;
// Holds no address, but lets a search go on.
constexpr Bounds removed{1, 1};

uint32_t wrapped(uint32_t index) { return index % table_entries; }

}  // namespace

uint32_t ObjectTable::home_of(Address address) {
  return (static_cast<uint32_t>(address / slot_bytes) * table_multiplier) >> (32 - table_bits);
}

std::vector<uint32_t> ObjectTable::add(Bounds bounds) {
  if (occupied_ + ((bounds.end - bounds.begin) / slot_bytes) >= table_entries / 2) throw std::bad_alloc();
  std::vector<uint32_t> changed;
  for (Address slot = bounds.begin / slot_bytes * slot_bytes; slot < bounds.end; slot += slot_bytes) {
    uint32_t index = home_of(slot);
    while (entries()[index].end > removed.end) index = wrapped(index + 1);
    if (entries()[index] != removed) ++occupied_;
    entries()[index] = bounds;
    changed.push_back(index);
  }
  return changed;
}

std::vector<uint32_t> ObjectTable::remove(Bounds bounds) {
  std::vector<uint32_t> changed;
  for (Address slot = bounds.begin / slot_bytes * slot_bytes; slot < bounds.end; slot += slot_bytes) {
    for (uint32_t index = home_of(slot); entries()[index].end != 0; index = wrapped(index + 1)) {
      if (entries()[index] != bounds) continue;
      entries()[index] = removed;
      changed.push_back(index);
    }
  }
  // At the end of a run, nothing is left to search for.
  for (size_t i = 0, count = changed.size(); i < count; ++i) {
    if (entries()[wrapped(changed[i] + 1)].end != 0) continue;
    for (uint32_t index = changed[i]; entries()[index] == removed; index = wrapped(index - 1)) {
      entries()[index] = {};
      --occupied_;
      if (index != changed[i]) changed.push_back(index);
    }
  }
  return changed;
}

}  // namespace warpgrind::gpu
