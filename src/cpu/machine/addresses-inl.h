// The addresses of a warp's lanes, in SIMD. Compiled once for each of Highway's targets, so it has no include guard.
#include <hwy/highway.h>

#include "cpu/machine/handlers.h"
#include "cpu/machine/warp.h"

HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Narrow = hn::ScalableTag<uint32_t>;
using Wide = hn::ScalableTag<uint64_t>;
inline constexpr uint32_t step = hn::MaxLanes(Narrow());
inline constexpr uint32_t half_size = WarpAccess::half_size;

// The lanes for which `test(first lane of a vector)` holds.
template <class Test>
HWY_INLINE LaneMask lanes_where(Test test) {
  LaneMask lanes = 0;
#pragma GCC unroll 4
  for (uint32_t lane = 0; lane < warp_size; lane += step) {
    uint16_t bits = 0;
    hn::StoreMaskBits(Narrow(), test(lane), reinterpret_cast<uint8_t*>(&bits));
    lanes |= LaneMask{bits} << lane;
  }
  return lanes;
}

HWY_INLINE LaneMask lanes_that_hold(const uint32_t* predicate) {
  return ~lanes_where([&](uint32_t lane) { return hn::Eq(hn::Load(Narrow(), predicate + lane), hn::Zero(Narrow())); });
}

HWY_INLINE hn::Vec<Narrow> all(uint32_t value) { return hn::Set(Narrow(), value); }

// The address operands of an access.
class Addresses {
 public:
  HWY_INLINE Addresses(const Op* op, const Warp& warp, size_t first_input)
      : bases_(warp.input<uint64_t>(op->slots[first_input])),
        indices_(warp.input<uint32_t>(op->slots[first_input + 1])),
        scale_(op->details->memory.scale),
        // Flipping the top bit, extending with zeros and subtracting that bit extends the sign.
        flip_(static_cast<uint32_t>(op->details->memory.signed_index) << 31),
        bias_(op->immediate - (uint64_t{flip_} * scale_)),
        uniform_base_(op->details->memory.uniform_base) {}

  HWY_INLINE Address of(uint32_t lane) const {
    return bases_[lane] + (uint64_t{indices_[lane] ^ flip_} * scale_) + bias_;
  }

  // Fills in the offsets from `origin`. False unless all are aligned and at most `limit`, as the first lane's must be.
  HWY_INLINE bool measure(Address origin, uint32_t limit, MeasuredAccess& access) const {
    return ((uniform_base_ ? measure_indices(origin, limit, access) : measure_addresses(origin, limit, access)) &
            access.lanes) == 0;
  }

  // Whether within each half, each lane's address is `stride` after that of the lane before.
  HWY_INLINE bool advance_by(uint32_t stride) const {
    const auto lane_offsets = hn::BitCast(Wide(), hn::MulEven(hn::BitCast(Narrow(), hn::Iota(Wide(), 0)), all(stride)));
    auto differences = hn::Zero(Wide());
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < warp_size; lane += step / 2) {
      const Address expected = of(lane / half_size * half_size) + uint64_t{lane % half_size} * stride;
      differences = hn::Or(differences, hn::Xor(wide_offsets(lane, hn::Set(Wide(), bias_ - expected)), lane_offsets));
    }
    return hn::AllTrue(Wide(), hn::Eq(differences, hn::Zero(Wide())));
  }

  // How many steps of the index fit in so many bytes.
  HWY_INLINE uint32_t steps_in(uint32_t bytes) const {
    return (scale_ & (scale_ - 1)) == 0 ? bytes >> std::countr_zero(scale_) : bytes / scale_;
  }

  // The same for a uniform base.
  HWY_INLINE bool indices_advance_by(uint32_t index_stride) const {
    alignas(64) static constexpr std::array<uint32_t, half_size> numbers{0, 1, 2,  3,  4,  5,  6,  7,
                                                                         8, 9, 10, 11, 12, 13, 14, 15};

    if (std::max(indices_[0] ^ flip_, indices_[half_size] ^ flip_) > ~0U - (half_size - 1) * index_stride) return false;
    auto differences = hn::Zero(Narrow());
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < warp_size; lane += step) {
      const auto advance = hn::Sub(hn::Load(Narrow(), indices_ + lane), all(indices_[lane / half_size * half_size]));
      differences = hn::Or(
          differences, hn::Xor(advance, hn::Mul(hn::Load(Narrow(), &numbers[lane % half_size]), all(index_stride))));
    }
    return hn::AllTrue(Narrow(), hn::Eq(differences, hn::Zero(Narrow())));
  }

 private:
  // These two give the lanes that are out of bounds or misaligned.
  HWY_INLINE LaneMask measure_addresses(Address origin, uint32_t limit, MeasuredAccess& access) const {
    const auto bias = hn::Set(Wide(), bias_ - origin);
    return ~lanes_where([&](uint32_t lane) {
      const auto lower = hn::BitCast(Narrow(), wide_offsets(lane, bias));
      const auto upper = hn::BitCast(Narrow(), wide_offsets(lane + step / 2, bias));
      const auto offsets = hn::ConcatEven(Narrow(), upper, lower);
      hn::Store(offsets, Narrow(), &access.offsets[lane]);
      const auto stray_bits = hn::OrAnd(hn::ConcatOdd(Narrow(), upper, lower), offsets, all(access.site->width - 1));
      return hn::Eq(hn::Or(stray_bits, hn::Xor(hn::Min(offsets, all(limit)), offsets)), hn::Zero(Narrow()));
    });
  }

  // With one base, the bounds of the object are bounds on the index.
  HWY_INLINE LaneMask measure_indices(Address origin, uint32_t limit, MeasuredAccess& access) const {
    const uint32_t leader = first_lane(access.lanes);
    const auto offset = static_cast<uint32_t>(of(leader) - origin);
    const uint32_t index = indices_[leader] ^ flip_;
    const uint32_t below = std::min(index, steps_in(offset));
    const uint32_t above = std::min(~index, steps_in(limit - offset));
    const auto lowest_index = all(indices_[leader] - below);
    const auto lowest_offset = all(offset - (below * scale_));
    const auto width_bits = all(access.site->width - 1);
    return ~lanes_where([&](uint32_t lane) {
      const auto steps = hn::Sub(hn::Load(Narrow(), indices_ + lane), lowest_index);
      const auto offsets = hn::Add(hn::Mul(steps, all(scale_)), lowest_offset);
      hn::Store(offsets, Narrow(), &access.offsets[lane]);
      return hn::Eq(hn::OrAnd(hn::Xor(hn::Min(steps, all(below + above)), steps), offsets, width_bits),
                    hn::Zero(Narrow()));
    });
  }

  HWY_INLINE hn::Vec<Wide> wide_offsets(uint32_t lane, hn::Vec<Wide> bias) const {
    const hn::Rebind<uint32_t, Wide> half_vector;
    const auto index =
        hn::PromoteTo(Wide(), hn::Xor(hn::Load(half_vector, indices_ + lane), hn::Set(half_vector, flip_)));
    return hn::Add(hn::Add(hn::Load(Wide(), bases_ + lane), bias),
                   hn::MulEven(hn::BitCast(Narrow(), index), all(scale_)));
  }

  const uint64_t* bases_;
  const uint32_t* indices_;
  uint32_t scale_;
  uint32_t flip_;
  uint64_t bias_;
  bool uniform_base_;
};

HWY_INLINE void describe(const Op* op, const Warp& warp, WarpAccess& access) {
  access.site = &op->details->memory.access;
  access.warp = warp.index();
  access.lanes = warp.active;
}

// Tries the stride between the first two lanes of a half on all the others.
HWY_INLINE void find_stride(MeasuredAccess& access) {
  const auto& offsets = access.offsets;
  const LaneMask lanes = is_one_lane(access.lanes_of_half(0)) ? access.lanes_of_half(1) : access.lanes;
  uint32_t stride = 0;
  if (!is_one_lane(lanes)) {
    const uint32_t first = first_lane(lanes);
    const uint32_t second = first_lane(lanes & (lanes - 1));
    stride = offsets[second] - offsets[first];
    if (second != first + 1) stride /= second - first;
  }
  access.scattered = offsets.data();
  if (stride >= WarpAccess::max_stride || (stride & (access.site->width - 1)) != 0) return;
  access.stride = stride;
  const auto base_by = [&](uint32_t lane) { return offsets[lane % warp_size] - lane * stride; };
  access.half_bases = {base_by(first_lane(access.lanes)), base_by(last_lane(access.lanes))};
  const auto lane_offsets = hn::Mul(hn::Iota(Narrow(), 0), all(stride));
  const LaneMask fitting = lanes_where([&](uint32_t lane) {
    return hn::Eq(hn::Load(Narrow(), &offsets[lane]),
                  hn::Add(lane_offsets, all(access.half_bases[lane / half_size] + lane * stride)));
  });
  if ((access.lanes & ~fitting) == 0) access.scattered = nullptr;
}

}  // namespace warpgrind::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
