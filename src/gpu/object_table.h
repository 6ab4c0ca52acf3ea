// The host's copy of the table in which device code looks up allocations.
#pragma once

#include <span>
#include <vector>

#include "gpu/instrument/protocol.h"
#include "support/pages.h"

namespace warpgrind::gpu {

// An allocation has an entry for each slot that it touches. Entries never move, so a running kernel may go on
// searching.
class ObjectTable {
 public:
  // Both give the indices that changed. `add` throws std::bad_alloc where the table is half full.
  std::vector<uint32_t> add(Bounds bounds);
  std::vector<uint32_t> remove(Bounds bounds);

  std::span<Bounds> entries() const { return {entries_.data<Bounds>(), table_entries}; }
  // Where the search for an address starts.
  static uint32_t home_of(Address address);

 private:
  Pages entries_{table_entries * sizeof(Bounds), Pages::Use::sparse};
  uint32_t occupied_ = 0;
};

}  // namespace warpgrind::gpu
