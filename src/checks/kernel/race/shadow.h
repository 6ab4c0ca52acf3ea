// The earlier accesses to each byte, and the test of a new access against them.
//
// Each 128 bytes have a line with a few records. One record stands for a whole run of lanes, so a regular access costs
// one record and one lock. A line that runs out of room is split into buckets of 16 bytes, the widest access.
//
// A record is dropped when a later access covers it, is ordered after it, and conflicts with whatever it conflicts
// with. Unordered accesses of one class to the same bytes saturate. With only full barriers that loses nothing, since
// two blocks, or two warps of one block, leave one that any later access is unordered with. With finer order, a race
// can be missed if more than `max_unordered` others share its bytes and all that are kept are ordered.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "checks/kernel/race/block_order.h"
#include "checks/kernel/race/races.h"
#include "model/events.h"
#include "model/pages.h"

namespace warpgrind::checks {

inline constexpr uint32_t line_bytes = 128;
inline constexpr uint32_t bucket_bytes = 16;

// All that decides whether two accesses conflict.
struct AccessClass {
  uint8_t width = 0;
  bool writes = false;
  bool strong = false;
  bool block_scope = false;

  static AccessClass of(const AccessSite& site, bool global);
  bool operator==(const AccessClass&) const = default;
  // Whether this conflicts with everything that `other` conflicts with.
  bool stands_in_for(AccessClass other) const { return strong ? *this == other : writes || !other.writes; }
};

struct Record {
  static constexpr uint32_t max_accesses = 1U << 19;

  uint32_t block;
  Stamp stamp;
  LaneMask lanes;
  uint32_t access : 19;
  uint32_t warp : 5;
  uint32_t begin : 7;        // In the line.
  uint32_t consecutive : 1;  // Each lane has the next element; otherwise all have the same one.
};

struct Bucket {
  Record* records;
  uint32_t count;
  uint32_t capacity;
  std::array<Record, 4> first_records;
};

// All zeros is an empty line.
struct alignas(64) Line {
  uint8_t lock;
  uint8_t count;
  uint32_t generation;  // The rest means nothing unless this is current, so shadow is never cleared.
  Bucket* buckets;
  std::array<Record, 3> records;
};
static_assert(sizeof(Line) == 64);

// The shadow of one object.
struct Region {
  Line* lines = nullptr;
  const MemoryObject* object = nullptr;
  std::byte* values = nullptr;  // What the last write of each byte stored.
  uint32_t generation = 0;

  static size_t shadow_bytes(uint64_t size) { return (size / line_bytes + 2) * sizeof(Line); }
};

// When an access was made, which may be a while before it is checked.
struct Moment {
  Stamp stamp = 0;
  Stamp warp_barrier = 0;
};

// Checks the accesses of one block to either global or shared memory.
class ShadowChecker {
 public:
  static constexpr uint32_t max_unordered = 48;

  ShadowChecker(std::span<const AccessClass> classes, const KernelFacts& facts, const BlockOrder& order, Races& races,
                bool global);

  void check(const Region& region, const WarpAccess& access, Moment moment);
  // Reuses the memory of split lines. Only for when every generation so far is over.
  void recycle();

 private:
  class Visit;
  struct Check {
    const Region& region;
    const WarpAccess& access;
    Moment moment;
    uint64_t line_offset;
  };

  template <class T>
  T* allocate(size_t count);
  void split(Line& line);
  void append(Bucket& bucket, const Record& record);
  template <class Count>
  bool should_add(const Check& check, const Record& record, Record* records, Count& count);
  void check_line(const Check& check, Line& line, const Record& record);
  static void prefetch(const Region& region, const WarpAccess& access);

  std::span<const AccessClass> classes_;
  const KernelFacts& facts_;
  const BlockOrder& order_;
  Races& races_;
  bool global_;
  std::vector<Pages> chunks_;
  size_t chunk_used_ = 0;
};

}  // namespace warpgrind::checks
