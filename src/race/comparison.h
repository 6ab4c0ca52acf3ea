// One new record against the earlier ones in its place.
//
// A record is dropped when a later access covers it, is ordered after it, and conflicts with whatever it conflicts
// with. Unordered accesses of one class to the same bytes saturate. With only full barriers that loses nothing, since
// two blocks, or two warps of one block, leave one that any later access is unordered with. With finer order, the
// records beyond `max_unordered` are set aside, where only a conflicting access looks at them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "model/events.h"
#include "model/gap_counts.h"
#include "race/block_order.h"
#include "race/races.h"
#include "race/record.h"

namespace warpgrind::race {

inline constexpr uint32_t max_unordered = 48;

// What stays the same for all accesses of one block to either global or shared memory.
struct BlockContext {
  std::span<const AccessClass> classes;
  const KernelFacts& facts;
  const BlockOrder& order;
  Races& races;
  GapCounts& gaps;
  std::atomic<int64_t>& spill_budget;  // Of the launch: records that may still be set aside, or looked at there.
  bool allows_exemptions;
};

// When an access was made, which may be a while before it is checked.
struct AccessTime {
  Timestamp stamp = 0;
  Timestamp warp_barrier = 0;
};

// An access, at one of its lines.
struct NewAccess {
  const WarpAccess& access;
  AccessTime time;
  const MemoryObject& object;
  const std::byte* values;  // What the last write of each byte of the object stored.
  uint64_t line_offset = 0;
  uint32_t line_stride = 0;
  uint64_t saturated = 0;  // What the comparisons have found to add to `Line::saturated`.
  bool spills = false;     // The last comparison turned its record away for having too many peers.
};

// Reports the races of `record` with the first `count` of `records`, drops what it makes needless, and tells whether
// it should be added.
bool compare(const BlockContext& context, NewAccess& incoming, const Record& record, Record* records, uint32_t& count);

}  // namespace warpgrind::race
