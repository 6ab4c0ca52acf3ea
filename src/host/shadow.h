// AddressSanitizer's shadow memory, which tells which host bytes exist and lets us watch chosen ones.
//
// Instrumented code looks at one shadow byte per 8-byte granule before each access, and calls out unless it is 0, or is
// 1 to 7 and the access keeps to that many leading bytes. A watched granule gets a value that the sanitizer never uses
// and that keeps the old one:
//
//   | 1 | 0 | watches: 3 bits | the old value: 3 bits |
//
// The sanitizer overwrites watches when memory is freed or goes out of scope. It may leave stale ones on the stack.
// In a program without the sanitizer every byte exists and nothing can be watched.
#pragma once

#include <cstdint>
#include <optional>

#include "memory/allocation.h"

namespace warpgrind::host {

inline constexpr uint64_t granule = 8;

// The first two exclude each other, the second replacing the first.
enum class Watch : uint8_t { pending_writes, pending_accesses, undefined };

// Both act on every granule that the bytes touch. Ending either pending watch ends both.
void watch(Address begin, uint64_t size, Watch watch);
void end_watch(Address begin, uint64_t size, Watch watch);
bool is_watched(Address address, Watch watch);

struct Survey {
  uint64_t existing = 0;  // How many of the leading bytes the program may touch.
  bool pending = false;   // Whether the access meets such a watch within those.
  bool undefined = false;
};
Survey survey(Address begin, uint64_t size, bool is_write);

// Why the byte at `address` may not be touched.
enum class Absence : uint8_t { none, outside, freed, out_of_scope };
Absence absence_at(Address address);

// The addresses of the variable-length array or `alloca` block that `address` lies in or just outside of.
std::optional<ByteRange> dynamic_stack_object_at(Address address);

// Marks the slack around pinned or managed memory as absent, and undoes that along with all its watches.
void fence(const Allocation& allocation);
void remove_fence(const Allocation& allocation);

}  // namespace warpgrind::host
