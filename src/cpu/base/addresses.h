// Generic addresses of the objects that only device code can reach. All lie outside the host's address space, and
// are so far apart that a wrong index still names the object that it started from.
//
//   local      010 | 24 bits: object of the warp | 37 bits: offset + 2^36
//   shared     2^61 + 2^41 + shared address, where a shared address is  10 bits: object + 1 | 22 bits: offset + 2^21
//              In a cluster, block `rank` has its objects from `(rank + 1) * objects_per_rank` on, for all other
//              blocks. The low 18 bits are a place in the block's 256 KiB, as on a GPU, and a matrix descriptor keeps
//              only those.
//   parameter  2^60 + 2^41 + offset
//   function   2^59 + 16 * index in the module
#pragma once

#include <cstdint>

#include "memory/allocation.h"

namespace warpgrind::cpu::addresses {

inline constexpr uint32_t local_shift = 37;
inline constexpr uint32_t max_local_objects = 1U << 24;
constexpr bool is_local(Address address) { return address >> 61 == 2; }
constexpr Address local(uint64_t object) {
  return (1ULL << 62) + (object << local_shift) + (1ULL << (local_shift - 1));
}
constexpr uint32_t local_object(Address address) { return (address >> local_shift) % max_local_objects; }

inline constexpr Address shared_window = (1ULL << 61) + (1ULL << 41);
inline constexpr uint32_t shared_shift = 22;
inline constexpr uint32_t max_shared_objects = (1U << (32 - shared_shift)) - 1;
constexpr bool is_shared(Address address) { return address >> 42 == shared_window >> 42; }
constexpr uint32_t shared(uint32_t object) { return ((object + 1) << shared_shift) + (1U << (shared_shift - 1)); }
constexpr uint32_t shared_object(Address address) { return (static_cast<uint32_t>(address) >> shared_shift) - 1; }

inline constexpr uint32_t objects_per_rank = 60;
inline constexpr uint32_t shared_places = 1U << 18;
constexpr uint32_t shared_place(Address address) { return address % shared_places; }
// The same offset in another object.
constexpr Address with_shared_object(Address address, uint32_t object) {
  return address - shared(shared_object(address)) + shared(object);
}

// Whether it lies close to where a local or shared object starts in some launch.
constexpr bool looks_private(Address address) {
  constexpr uint64_t largest_object = 1 << 20;
  if (is_local(address)) return address - local(local_object(address)) < largest_object;
  return is_shared(address) && address - shared_window - shared(shared_object(address)) < largest_object;
}

inline constexpr Address parameters = (1ULL << 60) + (1ULL << 41);
constexpr bool is_parameter(Address address) { return address >> 42 == parameters >> 42; }

constexpr Address function(uint64_t index) { return (1ULL << 59) + 16 * index; }
constexpr bool is_function(Address address) { return address >> 59 == 1; }

}  // namespace warpgrind::cpu::addresses
