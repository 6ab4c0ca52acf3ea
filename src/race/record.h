// What the shadow remembers of an access, within one line of 128 bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "model/warp_access.h"
#include "race/clock.h"
#include "support/check.h"

namespace warpgrind::race {

inline constexpr uint32_t line_bytes = 128;

// A bit for each byte of a line.
using LineBytes = unsigned __int128;

// A bit for each pair of bytes of a line, from pair `begin` up to `end`.
constexpr uint64_t byte_pairs(uint32_t begin, uint32_t end) {
  return begin < end ? ~uint64_t{0} >> (64 - (end - begin)) << begin : 0;
}

// Repeats each of 16 bits four times.
constexpr uint64_t four_for_each(uint64_t bits) {
  bits = (bits | bits << 24) & 0x0000'00FF'0000'00FF;
  bits = (bits | bits << 12) & 0x000F'000F'000F'000F;
  bits = (bits | bits << 6) & 0x0303'0303'0303'0303;
  return ((bits | bits << 3) & 0x1111'1111'1111'1111) * 0xF;
}

// All that decides whether two accesses conflict.
struct AccessClass {
  enum class Sort : uint8_t {
    plain,
    flag,           // An atomic load, or an atomic or volatile access with which threads wait and signal.
    atomic,         // Any other atomic.
    volatile_data,  // It races with volatile stores, and its stores race with atomics too.
    claim,          // See `AccessSite::Purpose::claim`. Two of them race, whatever order this run gave them.
  };

  uint8_t width = 0;
  bool writes = false;
  Sort sort = Sort::plain;
  bool block_scope = false;
  // A read that need not see the launch's earlier writes, however well they are ordered.
  bool may_be_stale = false;
  bool cluster_scope : 1 = false;
  bool is_in_async_proxy : 1 = false;
  // Set where another parameter of the launch points into the same buffer.
  uint16_t parameter = AccessSite::no_parameter;

  bool operator==(const AccessClass&) const = default;
  bool is_strong() const { return sort != Sort::plain; }
  bool is_volatile_store() const { return sort == Sort::volatile_data && writes; }

  // For accesses that share bytes and are not ordered.
  bool conflicts_with(AccessClass other, bool same_block) const {
    if (!writes && !other.writes) return false;
    if (!is_strong() || !other.is_strong() || width != other.width) return true;
    if (!same_block && (block_scope || other.block_scope)) return true;
    if (sort == Sort::claim || other.sort == Sort::claim) return sort == other.sort;
    return (is_volatile_store() && other.sort != Sort::flag) || (other.is_volatile_store() && sort != Sort::flag);
  }

  // Whether this conflicts with everything that `other` conflicts with.
  bool stands_in_for(AccessClass other) const { return is_strong() ? *this == other : writes || !other.writes; }
};

struct Record {
  // The bits of `place`:  | access id: 18 | warp: 5 | spread: 2 | where in the line the first lane is: 7 |
  static constexpr uint32_t spread_shift = 7;
  static constexpr uint32_t warp_shift = 9;
  static constexpr uint32_t access_shift = 14;
  static constexpr uint32_t max_accesses = 1U << (32 - access_shift);

  enum class Spread : uint8_t {
    same,         // All lanes have one element.
    consecutive,  // Each lane has the next element.
    strided,      // Each lane is the line's stride further on.
    walk,         // One lane had neighbouring elements in turn; `lanes` holds their count above that lane's number.
  };

  uint32_t block;
  Timestamp stamp;
  uint32_t lanes;
  uint32_t place;

  static uint32_t place_of(uint32_t access, uint32_t warp) {
    DCHECK(access < max_accesses && warp < 32);
    return access << access_shift | warp << warp_shift;
  }
  uint32_t access() const { return place >> access_shift; }
  uint32_t warp() const { return (place >> warp_shift) % 32; }
  Spread spread() const { return static_cast<Spread>((place >> spread_shift) % 4); }
  uint32_t begin() const { return place % line_bytes; }

  // Of the same access by the same warp.
  Record with(uint32_t other_lanes, Spread other_spread, uint32_t other_begin) const {
    DCHECK(other_begin < line_bytes);
    return {block, stamp, other_lanes,
            place >> warp_shift << warp_shift | static_cast<uint32_t>(other_spread) << spread_shift | other_begin};
  }
  bool is_by_warp_of(const Record& other) const { return block == other.block && warp() == other.warp(); }
};

// A record, unpacked.
struct Extent {
  Extent(const Record& record, uint32_t element_width, uint32_t line_stride)
      : lanes(record.lanes), begin(record.begin()), width(element_width), size(element_width) {
    switch (record.spread()) {
      case Record::Spread::same: break;
      case Record::Spread::consecutive: stride = width; break;
      case Record::Spread::strided: stride = line_stride; break;
      case Record::Spread::walk:
        lanes = lane_bit(record.lanes % warp_size);
        size = record.lanes / warp_size * width;
        break;
    }
  }

  uint32_t begin_of(uint32_t lane) const { return begin + (lane - first_lane(lanes)) * stride; }
  uint32_t end() const { return begin_of(last_lane(lanes)) + size; }
  bool is_solid() const { return stride == 0 || (stride == width && has_no_gap(lanes)); }
  // For a byte that it holds.
  LaneMask lanes_at(uint32_t at) const {
    return stride == 0 ? lanes : lane_bit(first_lane(lanes) + (at - begin) / stride);
  }

  LineBytes bytes() const {
    const auto stretch = [](uint32_t from, uint32_t count) { return ~LineBytes{0} >> (line_bytes - count) << from; };
    if (is_solid()) return stretch(begin, end() - begin);
    if (stride == 4 && width == 4) {
      const LaneMask present = lanes >> first_lane(lanes);
      return (LineBytes{four_for_each(present >> 16)} << 64 | four_for_each(present & 0xFFFF)) << begin;
    }
    LineBytes all = 0;
    for (const uint32_t lane : EachLane(lanes)) all |= stretch(begin_of(lane), width);
    return all;
  }

  LaneMask lanes;
  uint32_t begin;
  uint32_t width;
  uint32_t size;  // Of what one lane touches.
  uint32_t stride = 0;
};

}  // namespace warpgrind::race
