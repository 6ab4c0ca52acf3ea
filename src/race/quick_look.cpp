#include "race/quick_look.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace warpgrind::race {
namespace {

constexpr uint32_t tick_shift = 12;
constexpr uint32_t max_ticks = 1U << (31 - tick_shift);
// With all its bits set, a field stands for several warps or lanes.
constexpr int32_t lane_field = 0x3F;
constexpr int32_t warp_field = 0xFC0;

// Room before and after the elements, for lanes that take no part.
constexpr size_t margin = 4;

using Four = int32_t __attribute__((vector_size(16)));

// All ones where the comparison holds, as vectors have it.
int32_t mask(bool holds) { return -static_cast<int32_t>(holds); }
Four mask(Four holds) { return holds; }

struct Newcomer {
  int32_t tag;  // With no lane.
  int32_t epoch_start;
  int32_t warp_barrier;

  template <class Tags>
  Tags is_own_warp(Tags user) const {
    return mask(((user ^ tag) & warp_field) == 0);
  }
  template <class Tags>
  Tags follows(Tags user, Tags lane) const {
    return mask(user < epoch_start) |
           (is_own_warp(user) & (mask((user & lane_field) == lane) | mask(user < warp_barrier)));
  }

  // The commonest cases of `follows`.
  bool is_free_for(int32_t newcomer, int32_t user) const {
    return user < epoch_start || ((user ^ newcomer) & (warp_field | lane_field)) == 0;
  }

  // Notes the use by the lanes whose mask is set, and gives a mask of those that may race.
  template <bool writes, class Tags>
  Tags use(int32_t* writers, int32_t* readers, Tags lane, Tags takes_part) const {
    Tags writer;
    Tags reader;
    std::memcpy(&writer, writers, sizeof writer);
    std::memcpy(&reader, readers, sizeof reader);
    const Tags after_reader = follows(reader, lane);
    Tags user = tag | lane;
    if constexpr (!writes) user |= ~after_reader & (lane_field | (~is_own_warp(reader) & warp_field));
    user = (user & takes_part) | ((writes ? writer : reader) & ~takes_part);
    std::memcpy(writes ? writers : readers, &user, sizeof user);
    return takes_part & ~(writes ? follows(writer, lane) & after_reader : follows(writer, lane));
  }
};

// Those that do not conflict among themselves are noted together, and must follow the two other sorts.
bool clears_among_updates(const Newcomer me, const WarpAccess& access, uint32_t shift, int32_t* own, bool follows_own,
                          const int32_t* others, const int32_t* more_others) {
  const uint32_t span = access.site->width >> shift;
  int32_t ordered = -1;
  for (const uint32_t each : EachLane(access.lanes)) {
    const auto lane = static_cast<int32_t>(each);
    const size_t element = access.offset_from_base(each) >> shift;
    for (size_t i = element; i < element + span; ++i) {
      const int32_t after_own = me.follows(own[i], lane);
      ordered &= me.follows(others[i], lane) & me.follows(more_others[i], lane) & (follows_own ? after_own : -1);
      own[i] = me.tag | lane | (~after_own & (lane_field | (~me.is_own_warp(own[i]) & warp_field)));
    }
  }
  return ordered != 0;
}

template <bool writes>
bool clears_all(const Newcomer me, const WarpAccess& access, uint32_t shift, int32_t* writers, int32_t* readers) {
  const uint32_t span = access.site->width >> shift;
  if (access.scattered == nullptr && access.stride == 1U << shift && span == 1) {
    Four suspects{};
    for (uint32_t left = access.lanes; left != 0;) {
      const uint32_t first = first_lane(left) / 4 * 4;
      const ptrdiff_t element = static_cast<int32_t>(access.offset_from_base(first)) >> shift;
      const Four takes_part = (Four{1, 2, 4, 8} & static_cast<int32_t>(left >> first)) != 0;
      suspects |= me.use<writes>(writers + element, readers + element, Four{0, 1, 2, 3} + static_cast<int32_t>(first),
                                 takes_part);
      left &= ~(0xFU << first);
    }
    return (suspects[0] | suspects[1] | suspects[2] | suspects[3]) == 0;
  }
  LaneMask lanes = access.lanes;
  if (access.scattered == nullptr && access.stride == 0) {
    // Of the lanes that share an element, two say all that the others would.
    const auto outermost = [](LaneMask some) {
      return some == 0 ? 0 : lane_bit(first_lane(some)) | lane_bit(last_lane(some));
    };
    lanes = outermost(access.lanes_of_half(0)) | outermost(access.lanes_of_half(1));
  }
  int32_t suspects = 0;
  for (const uint32_t lane : EachLane(lanes)) {
    const size_t element = access.offset_from_base(lane) >> shift;
    const int32_t user = me.tag | static_cast<int32_t>(lane);
    for (size_t i = element; i < element + span; ++i) {
      if (me.is_free_for(user, writers[i]) && me.is_free_for(user, readers[i])) [[likely]] {
        (writes ? writers : readers)[i] = user;
      } else {
        suspects |= me.use<writes>(writers + i, readers + i, static_cast<int32_t>(lane), -1);
      }
    }
  }
  return suspects == 0;
}

}  // namespace

bool QuickLook::begin(uint64_t object_size, uint32_t narrowest, bool has_updates, Timestamp first, Timestamp last) {
  if (last - first >= max_ticks / 2) return false;
  element_shift_ = std::countr_zero(narrowest);
  const size_t count = std::max<size_t>(writers_.size(), (object_size >> element_shift_) + 2 * margin);
  if (count != writers_.size() || next_tick_ + (last - first) >= max_ticks) {
    writers_.assign(count, 0);
    readers_.assign(count, 0);
    updaters_.clear();
    next_tick_ = 1;
  }
  has_updates_ = has_updates;
  if (has_updates) updaters_.resize(count);
  first_stamp_ = first;
  first_tick_ = next_tick_;
  next_tick_ += last - first + 1;
  return true;
}

bool QuickLook::clears(const WarpAccess& access, Use use, AccessTime time) {
  const auto tick_of = [&](Timestamp stamp) {
    return static_cast<int32_t>((first_tick_ + (std::max(stamp, first_stamp_) - first_stamp_)) << tick_shift);
  };
  const Newcomer me{tick_of(time.stamp) | static_cast<int32_t>(access.warp << 6), tick_of(first_stamp_),
                    tick_of(time.warp_barrier)};
  if (has_updates_) {
    const std::array users{&readers_[margin], &updaters_[margin], &writers_[margin]};
    const auto own = static_cast<size_t>(use);
    return clears_among_updates(me, access, element_shift_, users[own], use == Use::write, users[(own + 1) % 3],
                                users[(own + 2) % 3]);
  }
  return access.site->writes() ? clears_all<true>(me, access, element_shift_, &writers_[margin], &readers_[margin])
                               : clears_all<false>(me, access, element_shift_, &writers_[margin], &readers_[margin]);
}

}  // namespace warpgrind::race
