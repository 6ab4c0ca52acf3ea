// The earlier accesses to each byte.
//
// Each 128 bytes have a line with a few records. One record stands for a whole run of lanes, so a regular access costs
// one record and one lock. A line that runs out of room moves to a longer list, and from there to a bucket for each 16
// bytes, the widest access.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/observer.h"
#include "race/arena.h"
#include "race/comparison.h"

namespace warpgrind::race {

// It holds only records of the same element, or of consecutive ones with no gap, so that later ones can cover them.
struct Bucket {
  static constexpr uint32_t bytes = 16;

  // The records that `compare` turned away for having too many peers.
  struct Spill {
    Record* records;
    uint32_t count;
    uint32_t capacity;
    AccessClass access_class;  // Of them all, or that of a plain write where they differ.
    bool is_partial;           // Some were not kept.
  };

  Record* records;
  uint32_t count;
  uint32_t capacity;
  Spill* spill;
  std::array<Record, 4> first_records;
};

// All zeros is an empty line.
struct alignas(64) Line {
  static constexpr uint32_t list_capacity = 12;
  enum class Storage : uint8_t { own, list, buckets };

  uint8_t lock;
  uint8_t count;   // Of its own records or its list.
  uint8_t stride;  // Of its strided records; 0 until there is one.
  Storage storage;
  uint32_t generation;  // The rest means nothing unless this is current, so shadow is never cleared.
  // By pair of bytes: several blocks have read them and nothing has written them. A further read can neither race nor
  // add anything, and needs no lock.
  uint64_t saturated;
  union {
    std::array<Record, 3> own;
    Record* list;
    Bucket* buckets;
  };
};
static_assert(sizeof(Line) == 64);

// The shadow of one object.
struct Region {
  Line* lines = nullptr;
  const MemoryObject* object = nullptr;
  std::byte* own_values = nullptr;  // For shared memory, whose accesses are checked later: what was last stored.
  uint32_t generation = 0;

  static size_t shadow_bytes(uint64_t size) { return (size / line_bytes + 2) * sizeof(Line); }
};

// Checks the accesses of one block to either global or shared memory.
class ShadowChecker {
 public:
  ShadowChecker(const BlockContext& context, bool global) : context_(context), global_(global) {}

  void check(const Region& region, const GlobalAccess& access, AccessTime time);
  void check(const Region& region, const WarpAccess& access, AccessTime time);
  // Reuses the memory of lists and buckets. Only for when every generation so far is over.
  void recycle();
  // For records that outlast this checker.
  Arena take_arena() { return std::move(arena_); }

 private:
  // `values` holds what was last stored in each byte, and `store(part)` brings it up to date.
  template <class Store>
  void check_span(const Region& region, const WarpAccess& access, AccessTime time, LaneSpan run,
                  const std::byte* values, Store store);
  void check_line(NewAccess& incoming, Line& line, const Record& record, uint32_t stride);
  void check_list(NewAccess& incoming, Line& line, const Record& record);
  void check_buckets(NewAccess& incoming, Line& line, const Record& record);
  bool should_add(NewAccess& incoming, const Record& record, Record* records, uint32_t& count) const;
  void make_room(Line& line);
  template <class List>
  void append(List& list, const Record& record);
  void spill(Bucket& bucket, const Record& record);
  void check_spill(NewAccess& incoming, Bucket::Spill& spill, const Record& record);

  BlockContext context_;
  bool global_;
  Arena arena_;
  std::vector<Record*> spare_lists_;
};

}  // namespace warpgrind::race
