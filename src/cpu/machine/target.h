// From an address to the object that it names, and one lane's bytes there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cpu/machine/local_memory.h"
#include "cpu/machine/touches.h"
#include "cpu/program/program.h"
#include "model/faults.h"

namespace warpgrind::cpu {

class Warp;

// One aligned value of 1, 2, 4 or 8 bytes. Other workers may be touching it, so it moves in one piece.
uint64_t load_bytes(std::byte* at, uint32_t size);
void store_bytes(std::byte* at, uint32_t size, uint64_t value);

// What memory says of the top bit of a pointer in `PrivatePointers`.
OriginId private_pointer_origin();

struct Target {
  const MemoryObject* object = nullptr;  // Null where the address names nothing.
  Address base = 0;
  // For all but local memory:
  std::byte* data = nullptr;
  Definedness* definedness = nullptr;
  Allocation* allocation = nullptr;  // Null for shared memory.
  uint32_t shared_index = 0;
  // For local memory:
  LocalMemory* locals = nullptr;
  uint32_t first_byte = 0;

  bool is_shared() const { return data != nullptr && allocation == nullptr; }
  // `site` is the reader, whom the origin of unwritten bytes names.
  Datum read(const Warp& warp, const Site* site, uint64_t offset, uint32_t size, uint32_t lane) const;
  // True where the bytes changed.
  bool write(uint64_t offset, uint32_t size, uint32_t lane, Datum datum) const;
  void write_unset_bits(uint64_t offset, uint32_t size, UnsetBits unset) const;
};

// The address may lie outside the object's bytes.
Target find_target(Warp& warp, Address address);
std::optional<BadAccess::Problem> find_problem(const Target& target, Address address, const MemoryForm& form);
// `lanes` are all that fault; the first of them has this address.
void report_bad_access(Warp& warp, const MemoryForm& form, Address address, LaneMask lanes,
                       const TensorMap* through = nullptr);

// What an access found the last time that it ran, and most likely finds again. It covers a part of at most 3 GiB of one
// global or shared object, so that offsets in that part fit in 32 bits.
struct CachedTarget {
  const OpDetails* owner = nullptr;
  Address base = 0;           // Where the part starts.
  uint64_t limit = 0;         // The last offset from there at which the access fits.
  uint64_t base_offset = 0;   // How far into the object the part starts.
  std::byte* data = nullptr;  // The part's first byte.
  Definedness* definedness = nullptr;
  Allocation* allocation = nullptr;
  uint32_t shared_index = 0;
  bool watched = false;
  bool only_summed = false;  // See `LaunchState::only_sums_into`.
  Touches* footprint = nullptr;
  // What a whole warp did last time, if each half was regular in the same way: the distance from lane to lane, and
  // one more than the last offset at which such a half fits. That is 0 where there is nothing to expect.
  uint32_t stride = 0;
  uint32_t half_starts = 0;
  uint32_t index_stride = 0;  // The stride in steps of the index, for an access with a uniform base.
  uint32_t last_start = 0;
  ByteRange stretch;  // Touched, and not yet in `footprint`.

  bool is_freed() const { return allocation != nullptr && allocation->freed.load(std::memory_order_relaxed); }
  // For the sizes that `Touches::add_small` takes.
  void note_touched(uint64_t offset, uint32_t size) {
    if (offset == stretch.end) {
      stretch.end += size;
      return;
    }
    flush();
    footprint->add_small(offset, size);
    stretch = {offset + size, offset + size};
  }
  void flush() {
    if (stretch.size() != 0) footprint->add(stretch);
    stretch = {};
  }
};

// Aims `cached` at the object that holds `address`. False where the access is faulty or its memory is local.
bool aim(CachedTarget& cached, Warp& warp, const OpDetails& details, Address address);

}  // namespace warpgrind::cpu
