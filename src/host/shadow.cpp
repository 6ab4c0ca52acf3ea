#include "host/shadow.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "host/sanitizer.h"
#include "memory/address_space.h"

namespace warpgrind::host {
namespace {

// The sanitizer's layout on x86-64 Linux: the program owns what lies below the shadow and above it.
constexpr Address shadow_offset = 0x7FFF'8000;
constexpr Address high_memory_begin = 0x1000'7FFF'8000;
constexpr Address high_memory_end = 0x8000'0000'0000;

constexpr uint8_t freed_value = 0xFD;
constexpr uint8_t out_of_scope_value = 0xF8;
constexpr uint8_t returned_frame_value = 0xF5;
constexpr uint8_t fence_value = 0xF7;
constexpr uint8_t before_alloca_value = 0xCA;
constexpr uint8_t after_alloca_value = 0xCB;

struct Granule {
  enum Pending : uint8_t { none, writes, accesses };

  bool exists = false;
  uint8_t bytes = 0;  // 0 for all eight.
  Pending pending = none;
  bool undefined = false;

  static constexpr uint8_t first_watched = 0x80;
  static constexpr uint8_t watch_states = 5;

  static constexpr Granule decode(uint8_t value) {
    if (value < granule) return {true, value};
    const unsigned state = ((value - first_watched) / granule) + 1;
    if (value < first_watched || state > watch_states) return {};
    return {true, static_cast<uint8_t>(value % granule), static_cast<Pending>(state % 3), state >= 3};
  }

  constexpr uint8_t encode() const {
    const unsigned state = pending + (undefined ? 3 : 0);
    return state == 0 ? bytes : first_watched + ((state - 1) * granule) + bytes;
  }
};

using Table = std::array<uint8_t, 256>;

constexpr Table table_for(Watch watch, bool on) {
  Table table{};
  for (unsigned value = 0; value < table.size(); ++value) {
    Granule state = Granule::decode(value);
    if (watch == Watch::undefined) {
      state.undefined = on;
    } else {
      const auto wanted = watch == Watch::pending_writes ? Granule::writes : Granule::accesses;
      state.pending = on ? std::max(state.pending, wanted) : Granule::none;
    }
    table[value] = state.exists ? state.encode() : value;
  }
  return table;
}

constexpr std::array<Table, 3> tables_for(bool on) {
  return {table_for(Watch::pending_writes, on), table_for(Watch::pending_accesses, on),
          table_for(Watch::undefined, on)};
}
constexpr auto starting = tables_for(true);
constexpr auto ending = tables_for(false);

uint8_t* shadow_of(Address address) { return reinterpret_cast<uint8_t*>((address / granule) + shadow_offset); }

// How many of these bytes have a shadow.
uint64_t shadowed(Address begin, uint64_t size) {
  if (!has_sanitizer()) return 0;
  if (begin < shadow_offset) return std::min(size, shadow_offset - begin);
  return begin >= high_memory_begin && begin < high_memory_end ? std::min(size, high_memory_end - begin) : 0;
}

uint64_t word_at(const uint8_t* shadow) {
  uint64_t word = 0;
  std::memcpy(&word, shadow, sizeof word);
  return word;
}

// The sanitizer's own interceptors must not see the shadow being written, so no `memset` here.
void rewrite(Address begin, uint64_t size, const Table& table) {
  size = shadowed(begin, size);
  if (size == 0) return;
  constexpr uint64_t each_byte = 0x0101'0101'0101'0101;
  uint8_t* shadow = shadow_of(begin);
  const uint8_t* end = shadow_of(begin + size - 1) + 1;
  while (shadow < end) {
    const uint8_t old = *shadow;
    const uint64_t replacement = table[old] * each_byte;
    if (table[old] != old) *shadow = table[old];
    for (++shadow; end - shadow >= 8 && word_at(shadow) == old * each_byte; shadow += 8) {
      if (table[old] != old) std::memcpy(shadow, &replacement, sizeof replacement);
    }
  }
}

void mark_absent(Address begin, Address end) {
  for (volatile uint8_t* shadow = shadow_of(begin); shadow < shadow_of(end); ++shadow) *shadow = fence_value;
}

Address round_up(Address address, uint64_t unit) { return (address + unit - 1) / unit * unit; }

}  // namespace

void watch(Address begin, uint64_t size, Watch watch) { rewrite(begin, size, starting[static_cast<size_t>(watch)]); }

void end_watch(Address begin, uint64_t size, Watch watch) { rewrite(begin, size, ending[static_cast<size_t>(watch)]); }

bool is_watched(Address address, Watch watch) {
  if (shadowed(address, 1) == 0) return false;
  const uint8_t value = *shadow_of(address);
  return Granule::decode(value).exists && starting[static_cast<size_t>(watch)][value] == value;
}

Survey survey(Address begin, uint64_t size, bool is_write) {
  Survey result{.existing = size};
  const Address end = begin + shadowed(begin, size);
  for (Address at = begin / granule * granule; at < end && begin < end; at += granule) {
    while (end - at > 8 * granule && word_at(shadow_of(at)) == 0) at += 8 * granule;
    if (*shadow_of(at) == 0) continue;
    const Granule state = Granule::decode(*shadow_of(at));
    result.pending |= state.pending == Granule::accesses || (is_write && state.pending == Granule::writes);
    result.undefined |= state.undefined;
    const Address limit = state.exists ? at + state.bytes : at;
    if ((!state.exists || state.bytes != 0) && limit < end) {
      result.existing = std::max(limit, begin) - begin;
      break;
    }
  }
  return result;
}

Absence absence_at(Address address) {
  if (survey(address, 1, false).existing == 1) return Absence::none;
  switch (*shadow_of(address)) {
    case freed_value: return Absence::freed;
    case out_of_scope_value:
    case returned_frame_value: return Absence::out_of_scope;
    default: return Absence::outside;
  }
}

std::optional<ByteRange> dynamic_stack_object_at(Address address) {
  constexpr uint64_t largest = uint64_t{16} << 20;
  if (address < largest || shadowed(address - largest, largest + 1) <= largest) return std::nullopt;
  Address begin = address / granule * granule;
  while (*shadow_of(begin) == before_alloca_value) begin += granule;
  while (*shadow_of(begin) == after_alloca_value) begin -= granule;
  while (Granule::decode(*shadow_of(begin - granule)).exists && begin > address - largest + 2 * granule)
    begin -= granule;
  if (*shadow_of(begin - granule) != before_alloca_value) return std::nullopt;
  return ByteRange{begin, begin + survey(begin, largest, false).existing};
}

void fence(const Allocation& allocation) {
  if (!has_sanitizer()) return;
  const Address end = allocation.base + allocation.size;
  mark_absent(allocation.base - AddressSpace::host_slack, allocation.base);
  mark_absent(end, round_up(end, AddressSpace::host_slack) + AddressSpace::host_slack);
  if (end % granule != 0) *shadow_of(end) = end % granule;
}

void remove_fence(const Allocation& allocation) {
  if (!has_sanitizer()) return;
  // One page of shadow; the allocation's slot has a wider margin than this.
  constexpr uint64_t unit = 4096 * granule;
  const Address begin = (allocation.base - AddressSpace::host_slack) / unit * unit;
  const Address end = round_up(allocation.base + allocation.size + (2 * AddressSpace::host_slack), unit);
  madvise(shadow_of(begin), (end - begin) / granule, MADV_DONTNEED);
}

}  // namespace warpgrind::host
