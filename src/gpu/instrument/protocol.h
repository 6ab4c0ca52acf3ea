// The memory through which instrumented code and the host talk. instrument/routines.cpp is the device's side of it.
#pragma once

#include <cstdint>

#include "memory/allocation.h"

namespace warpgrind::gpu {

// The bytes of one live allocation. No address lies within the default.
struct Bounds {
  Address begin = 0;
  Address end = 0;

  bool operator==(const Bounds&) const = default;
};

// The table of all allocations: open addressing by `AddressSpace`'s slot, with linear probing up to an `end` of 0.
inline constexpr uint32_t table_bits = 20;
inline constexpr uint32_t table_entries = 1U << table_bits;
inline constexpr uint32_t table_multiplier = 0x9E37'79B1;

// Messages one after another, each padded to 8 bytes. It starts zeroed, in memory that outlives a GPU fault.
struct Log {
  Address bytes = 0;
  uint64_t capacity = 0;
  uint64_t used = 0;  // Goes on counting what did not fit.

  bool operator==(const Log&) const = default;
};

struct Message {
  enum Kind : uint8_t {
    // Faults. The payload is the `HeapGranule` at `value`.
    bad_address,  // `value` is the address.
    bad_offset,   // `value` is the number of a shared or local object, above `offset_bits` for the offset in it.
    bad_free,     // `value` is the pointer.
    stopped,      // The thread has exited. `value` is the callee, or an assertion's condition.
    exhausted,    // The site has had `fault_budget` faults, and further threads exit there.
    // Output.
    text,       // The payload is what the thread saw at `value`, up to a NUL or the end of the object.
    print,      // `value` is the format, and the payload the arguments.
    assertion,  // `value` is the condition, and the payload the file, the line and the function.
  };

  uint64_t size = 0;    // With this header and without padding.
  uint64_t tag = 0;     // site << 8 | kind
  uint64_t thread = 0;  // block << 10 | index in the block
  uint64_t value = 0;
};

inline constexpr uint32_t tag_shift = 8;
inline constexpr uint32_t thread_shift = 10;
inline constexpr uint32_t offset_bits = 48;
// In the tag of an access, beside its width: it may also reach shared and local memory.
inline constexpr uint32_t generic_flag = 0x80;
inline constexpr uint64_t fault_budget = 1 << 22;
inline constexpr uint64_t longest_text = 1 << 20;

// A fault is logged only by a thread below all that came before it, so a flood leaves few messages.
struct FaultCount {
  uint64_t count = 0;
  uint64_t inverted_lowest_thread = 0;
};
inline constexpr uint32_t fault_counter_count = 1 << 16;  // Indexed by the low bits of the site.

// Tells which block of the device heap holds 16 bytes, or lies right beside them. Indexed by the address's low bits.
struct HeapGranule {
  Address base = 0;
  uint32_t size = 0;
  // Indices in `Probes::heap_places`.
  uint16_t allocated_at = 0;
  uint16_t freed_at = 0;  // With `freed_flag`.
};
inline constexpr uint32_t heap_granule = 16;
inline constexpr uint16_t freed_flag = 1U << 15;

// One plain access that a launch made through a pointer among its arguments. Each hint has one for reads and one for
// writes.
struct alignas(16) Sample {
  Address address = 0;
  uint64_t site = 0;
};
inline constexpr uint32_t most_hints = 64;

// In device memory, one for each launch under way. Every function gets its address as a last parameter.
struct Context {
  Address table = 0;
  Log faults;
  Log output;
  Address fault_counts = 0;
  Address samples = 0;
  Address grid_workspace = 0;  // For the barrier of a cooperative launch, else 0.
  Address heap_map = 0;        // 0 until a kernel may allocate.
  uint64_t heap_mask = 0;      // Takes an address to the offset of its granule there.
  uint64_t heap_bytes = 0;

  bool operator==(const Context&) const = default;
};

// Device functions have made-up addresses, which mean the same in the separately compiled kernels of a module.
inline constexpr Address first_function = Address{1} << 59;
inline constexpr uint32_t module_shift = 32;
inline constexpr uint32_t function_shift = 4;

}  // namespace warpgrind::gpu
