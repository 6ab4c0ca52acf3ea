// Moves between registers and global or shared memory. Compiled once for each of Highway's targets.
#include "cpu/machine/addresses-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {

template <class T>
using LaneOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// Calls `move(lane, offset)` for the active lanes, in loops that become vector moves where the offsets allow.
template <class T, class Move>
HWY_INLINE void for_each_element(const MeasuredAccess& access, Move move) {
  const bool is_consecutive = access.scattered == nullptr && access.stride == sizeof(T);
  for (uint32_t half = 0; half < 2; ++half) {
    const uint32_t begin = half * half_size;
    const LaneMask lanes = access.lanes_of_half(half);
    if (lanes == 0) continue;
    if (lanes >> begin != lowest_lanes(half_size)) {
      if (sizeof(T) >= 4 && Move::masks_cheaply && is_consecutive && !is_one_lane(lanes)) {
        const uint32_t first = first_lane(lanes);
        move.some(begin, int64_t{access.offsets[first]} - static_cast<int64_t>((first - begin) * sizeof(T)), lanes);
        continue;
      }
      for (const uint32_t lane : EachLane(lanes)) move(lane, access.offsets[lane]);
    } else if (is_consecutive) {
      move.consecutive(begin, access.offsets[begin]);
    } else if (access.scattered == nullptr && access.stride == 0) {
      move.all_of_half(begin, access.offsets[begin]);
    } else {
#pragma GCC unroll 16
      for (size_t i = 0; i < half_size; ++i) move(begin + i, access.offsets[begin + i]);
    }
  }
}

// For the vector whose first lane is the lowest bit.
template <class Lanes>
HWY_INLINE hn::Mask<Lanes> mask_of(uint64_t lanes) {
  return hn::LoadMaskBits(Lanes(), reinterpret_cast<const uint8_t*>(&lanes));
}

template <class T>
struct Reader {
  using Lanes = hn::ScalableTag<LaneOf<T>>;

  static constexpr bool masks_cheaply = true;

  LaneOf<T>* lanes;
  const std::byte* data;

  HWY_INLINE T at(size_t offset) const { return *reinterpret_cast<const T*>(data + offset); }
  HWY_INLINE void operator()(size_t lane, size_t offset) const { lanes[lane] = at(offset); }
  HWY_INLINE void all_of_half(size_t begin, size_t offset) const {
    const auto value = hn::Set(Lanes(), static_cast<LaneOf<T>>(at(offset)));
#pragma GCC unroll 4
    for (size_t i = 0; i < half_size; i += hn::MaxLanes(Lanes())) hn::Store(value, Lanes(), lanes + begin + i);
  }
  HWY_INLINE void consecutive(size_t begin, size_t offset) const {
#pragma GCC unroll 4
    for (size_t i = 0; i < half_size; i += hn::MaxLanes(Lanes())) {
      const auto values = hn::LoadU(hn::Rebind<T, Lanes>(), reinterpret_cast<const T*>(data + offset) + i);
      if constexpr (sizeof(T) >= 4) {
        hn::Store(values, Lanes(), lanes + begin + i);
      } else {
        hn::Store(hn::BitCast(Lanes(), hn::PromoteTo(hn::RebindToSigned<Lanes>(), values)), Lanes(), lanes + begin + i);
      }
    }
  }
  // As `consecutive`, for values that fill their lanes. The offset of a lane that is left out may lie outside the data.
  HWY_INLINE void some(size_t begin, int64_t offset, LaneMask active) const {
#pragma GCC unroll 4
    for (size_t i = 0; i < half_size; i += hn::MaxLanes(Lanes())) {
      const auto mask = mask_of<Lanes>(active >> (begin + i));
      const auto values = hn::MaskedLoad(mask, Lanes(), reinterpret_cast<const LaneOf<T>*>(data + offset) + i);
      hn::Store(hn::IfThenElse(mask, values, hn::Load(Lanes(), lanes + begin + i)), Lanes(), lanes + begin + i);
    }
  }
  HWY_INLINE void blended(size_t begin, size_t offset, LaneMask active) const {
    some(begin, static_cast<int64_t>(offset), active);
  }
};

template <class T>
struct Writer {
  using Lanes = hn::ScalableTag<LaneOf<T>>;

  static constexpr bool masks_cheaply = HWY_TARGET == HWY_AVX3;

  const LaneOf<T>* lanes;
  std::byte* data;

  HWY_INLINE void operator()(size_t lane, size_t offset) const {
    *reinterpret_cast<T*>(data + offset) = static_cast<T>(lanes[lane]);
  }
  HWY_INLINE void all_of_half(size_t begin, size_t offset) const { (*this)(begin + half_size - 1, offset); }
  HWY_INLINE void consecutive(size_t begin, size_t offset) const {
    const hn::Rebind<T, Lanes> stored;
#pragma GCC unroll 4
    for (size_t i = 0; i < half_size; i += hn::MaxLanes(Lanes())) {
      const auto values = hn::Load(Lanes(), lanes + begin + i);
      if constexpr (sizeof(T) >= 4) {
        hn::StoreU(values, stored, reinterpret_cast<T*>(data + offset) + i);
      } else {
        hn::StoreU(hn::TruncateTo(stored, values), stored, reinterpret_cast<T*>(data + offset) + i);
      }
    }
  }
  HWY_INLINE void some(size_t begin, int64_t offset, LaneMask active) const {
#pragma GCC unroll 4
    for (size_t i = 0; i < half_size; i += hn::MaxLanes(Lanes())) {
      hn::BlendedStore(hn::Load(Lanes(), lanes + begin + i), mask_of<Lanes>(active >> (begin + i)), Lanes(),
                       reinterpret_cast<LaneOf<T>*>(data + offset) + i);
    }
  }
  // As `some`, but it may write back what the other lanes' places hold. Only for memory that no other worker sees.
  HWY_INLINE void blended(size_t begin, size_t offset, LaneMask active) const {
    auto* const places = reinterpret_cast<LaneOf<T>*>(data + offset);
#pragma GCC unroll 4
    for (size_t i = 0; i < half_size; i += hn::MaxLanes(Lanes())) {
      const auto values = hn::Load(Lanes(), lanes + begin + i);
      hn::StoreU(hn::IfThenElse(mask_of<Lanes>(active >> (begin + i)), values, hn::LoadU(Lanes(), places + i)), Lanes(),
                 places + i);
    }
  }
};

}  // namespace warpgrind::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
