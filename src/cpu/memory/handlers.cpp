// Highway compiles this file once for AVX2 and once for AVX-512. Older processors take the plain paths.
#include "cpu/memory/handlers.h"

#include <algorithm>
#include <cstring>

#include "cpu/machine/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/memory/lane_access.h"
#include "cpu/ops/control.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/memory/handlers.cpp"
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_SCALAR | HWY_EMU128))  // NOLINT(bugprone-macro-parentheses)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Shape = WarpAccess::Shape;

using Narrow = hn::ScalableTag<uint32_t>;
using Wide = hn::ScalableTag<uint64_t>;
constexpr uint32_t step = hn::MaxLanes(Narrow());
constexpr uint32_t half_size = WarpAccess::half_size;

HWY_INLINE LaneMask bits_of(hn::Mask<Narrow> mask, uint32_t first) {
  uint16_t bits = 0;
  hn::StoreMaskBits(Narrow(), mask, reinterpret_cast<uint8_t*>(&bits));
  return LaneMask{bits} << first;
}

HWY_INLINE bool has_no_gap(LaneMask lanes) { return ((lanes + (lanes & -lanes)) & lanes) == 0; }

// The address operands of an access.
class Addresses {
 public:
  HWY_INLINE Addresses(const Op* op, const Warp& warp, size_t first_input)
      : bases_(warp.input<uint64_t>(op->slots[first_input])),
        indices_(warp.input<uint32_t>(op->slots[first_input + 1])),
        shift_(op->details->memory.shift),
        // Flipping the top bit, extending with zeros and subtracting that bit extends the sign.
        flip_(op->details->memory.signed_index ? 1U << 31 : 0),
        bias_(op->immediate - (uint64_t{flip_} << shift_)) {}

  HWY_INLINE Address of(uint32_t lane) const {
    return bases_[lane] + (uint64_t{indices_[lane] ^ flip_} << shift_) + bias_;
  }

  // Fills in the offsets from `origin` and their shapes. False unless all are aligned and at most `limit`.
  HWY_INLINE bool measure(Address origin, uint32_t limit, WarpAccess& access) const {
    const Narrow narrow;
    const uint32_t width = access.site->width;
    const auto bias = hn::Set(Wide(), bias_ - origin);
    const auto lane_offsets = hn::Mul(hn::Iota(narrow, 0), hn::Set(narrow, width));
    LaneMask bad = 0;
#pragma GCC unroll 2
    for (uint32_t half = 0; half < 2; ++half) {
      const LaneMask lanes = access.lanes_of_half(half);
      const uint32_t leader = first_lane(lanes | lane_bit(warp_size - 1));
      const auto leader_offset = static_cast<uint32_t>(of(leader) - origin);
      LaneMask same = 0;
      LaneMask consecutive = 0;
#pragma GCC unroll 2
      for (uint32_t lane = half * half_size; lane < (half + 1) * half_size; lane += step) {
        const auto lower = hn::BitCast(narrow, wide_offsets(lane, bias));
        const auto upper = hn::BitCast(narrow, wide_offsets(lane + step / 2, bias));
        const auto offsets = hn::ConcatEven(narrow, upper, lower);
        const auto stray_bits = hn::OrAnd(hn::ConcatOdd(narrow, upper, lower), offsets, hn::Set(narrow, width - 1));
        bad |= bits_of(hn::Or(hn::Ne(stray_bits, hn::Zero(narrow)), hn::Gt(offsets, hn::Set(narrow, limit))), lane);
        same |= bits_of(hn::Eq(offsets, hn::Set(narrow, leader_offset)), lane);
        consecutive |= bits_of(
            hn::Eq(hn::Sub(offsets, lane_offsets), hn::Set(narrow, leader_offset + (lane - leader) * width)), lane);
        hn::Store(offsets, narrow, access.offsets.data() + lane);
      }
      const bool is_consecutive = (lanes & ~consecutive) == 0 && has_no_gap(lanes);
      access.shapes[half] = is_consecutive ? Shape::consecutive : (lanes & ~same) == 0 ? Shape::same : Shape::scattered;
    }
    return (bad & access.lanes) == 0;
  }

  // Whether within each half, each lane's address is `stride` after that of the lane before.
  HWY_INLINE bool advance_by(uint32_t stride) const {
    const auto lane_offsets =
        hn::BitCast(Wide(), hn::MulEven(hn::BitCast(Narrow(), hn::Iota(Wide(), 0)), hn::Set(Narrow(), stride)));
    auto differences = hn::Zero(Wide());
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < warp_size; lane += step / 2) {
      const Address expected = of(lane / half_size * half_size) + uint64_t{lane % half_size} * stride;
      differences = hn::Or(differences, hn::Xor(wide_offsets(lane, hn::Set(Wide(), bias_ - expected)), lane_offsets));
    }
    return hn::AllTrue(Wide(), hn::Eq(differences, hn::Zero(Wide())));
  }

  // The same for a base that all lanes share, and a stride that such addresses have been seen to have.
  HWY_INLINE bool indices_advance_by(uint32_t stride) const {
    const uint32_t index_stride = stride >> shift_;
    const uint32_t last_start = ~0U - (half_size - 1) * index_stride;
    if (std::max(indices_[0] ^ flip_, indices_[half_size] ^ flip_) > last_start) return false;
    const auto lane_offsets = hn::Mul(hn::Iota(Narrow(), 0), hn::Set(Narrow(), index_stride));
    auto differences = hn::Zero(Narrow());
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < warp_size; lane += step) {
      const auto expected = hn::Set(Narrow(), indices_[lane / half_size * half_size] + lane % half_size * index_stride);
      differences = hn::Or(differences, hn::Xor(hn::Sub(hn::Load(Narrow(), indices_ + lane), expected), lane_offsets));
    }
    return hn::AllTrue(Narrow(), hn::Eq(differences, hn::Zero(Narrow())));
  }

 private:
  HWY_INLINE hn::Vec<Wide> wide_offsets(uint32_t lane, hn::Vec<Wide> bias) const {
    const hn::Rebind<uint32_t, Wide> half_vector;
    const auto index =
        hn::PromoteTo(Wide(), hn::Xor(hn::Load(half_vector, indices_ + lane), hn::Set(half_vector, flip_)));
    return hn::Add(hn::Add(hn::Load(Wide(), bases_ + lane), bias), hn::ShiftLeftSame(index, static_cast<int>(shift_)));
  }

  const uint64_t* bases_;
  const uint32_t* indices_;
  uint32_t shift_;
  uint32_t flip_;
  uint64_t bias_;
};

HWY_INLINE void describe(const Op* op, const Warp& warp, WarpAccess& access) {
  access.site = &op->details->memory.access;
  access.warp = warp.index();
  access.lanes = warp.active;
}

// The global or shared object in which all active lanes' accesses lie, or null.
HWY_INLINE CachedTarget* locate(const Op* op, Warp& warp, const Addresses& addresses, WarpAccess& access) {
  const Address first = addresses.of(first_lane(warp.active));
  CachedTarget& target = warp.block().cached_target(*access.site);
  const bool hit = target.owner == op->details && first - target.base <= target.limit;
  if (HWY_UNLIKELY(!hit) && (addresses::is_local(first) || !aim(target, warp, *op->details, first))) return nullptr;
  if (target.allocation != nullptr && target.allocation->freed.load(std::memory_order_relaxed)) return nullptr;
  access.window = target.window;
  if (!addresses.measure(target.base, target.limit, access)) return nullptr;
  if (access.lanes == all_lanes) {
    target.stride = access.shapes[0] == Shape::consecutive ? access.site->width : 0;
    const uint64_t span = uint64_t{half_size - 1} * target.stride;
    target.half_starts =
        access.shapes[0] == access.shapes[1] && access.shapes[0] != Shape::scattered ? target.limit - span + 1 : 0;
  }
  return &target;
}

HWY_INLINE bool is_all_defined(const CachedTarget& target, const WarpAccess& access) {
  return target.window + target.limit + access.site->width <= target.definedness->defined_prefix();
}

[[gnu::flatten]] HWY_NOINLINE bool touches_only_defined(const CachedTarget& target, const WarpAccess& access) {
  bool defined = true;
  access.for_each_run([&](const Run& run) {
    const ByteRange range{run.offset, run.offset + run.size};
    if (target.definedness->is_defined(range)) return;
    if (target.allocation != nullptr) notice_host_writes(*target.allocation, range);
    defined &= target.definedness->is_defined(range);
  });
  return defined;
}

[[gnu::flatten]] HWY_NOINLINE void note_touched(CachedTarget& target, const WarpAccess& access) {
  if (access.shapes[0] != Shape::scattered)
    return access.for_each_run([&](const Run& run) { target.note_touched(run.offset, run.size); });
  for (const uint32_t lane : EachLane(access.lanes)) {
    __builtin_prefetch(target.data + access.offsets[lane]);
    target.footprint->add_aligned(access.offset_of(lane), access.site->width);
  }
}

HWY_INLINE void announce(CachedTarget& target, Warp& warp, const WarpAccess& access) {
  if (target.footprint != nullptr) note_touched(target, access);
  if (target.watched) warp.block().announce(access, target.allocation, target.shared_index);
}

// In a kernel that orders memory, strong accesses go the plain way, which takes the lock.
HWY_INLINE bool needs_lock(const Warp& warp, const AccessSite& site) {
  return (site.atomic || site.is_volatile) && warp.block().launch().program.facts.orders_memory;
}

template <class T>
using LaneOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// Calls `move(lane, offset)` for the active lanes, in loops that become vector moves where the shape allows.
template <class T, class Move>
HWY_INLINE void for_each_element(const WarpAccess& access, Move move) {
  for (uint32_t half = 0; half < 2; ++half) {
    const uint32_t begin = half * half_size;
    const LaneMask lanes = access.lanes_of_half(half);
    const size_t first = access.offsets[begin];
    if (lanes >> begin != lowest_lanes(half_size)) {
      for (const uint32_t lane : EachLane(lanes)) move(lane, access.offsets[lane]);
    } else if (access.shapes[half] == Shape::consecutive && access.site->width == sizeof(T)) {
      move.consecutive(begin, first);
    } else if (access.shapes[half] == Shape::same) {
      move.all_of_half(begin, first);
    } else {
      for (size_t lane = begin; lane < begin + half_size; ++lane) move(lane, access.offsets[lane]);
    }
  }
}

template <class T>
struct Reader {
  using Lanes = hn::ScalableTag<LaneOf<T>>;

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
};

template <class T>
struct Writer {
  using Lanes = hn::ScalableTag<LaneOf<T>>;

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
};

// One value of all active lanes in one local.
template <class T>
class LocalValues {
 public:
  HWY_INLINE LocalValues(LocalMemory& memory, uint32_t first_byte, const WarpAccess& access)
      : memory_(memory), first_byte_(first_byte), access_(access), lanes_(access.lanes) {
    const uint32_t first = access.offsets[first_lane(lanes_)];
    uint32_t differences = 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane)
      differences |= (lanes_ & lane_bit(lane)) != 0 ? access.offsets[lane] ^ first : 0;
    uniform_ = differences == 0;
    at_ = first_byte + first;
  }

  HWY_INLINE bool is_defined() const {
    if (uniform_) return (memory_.undefined_lanes(at_, sizeof(T)) & lanes_) == 0;
    LaneMask undefined = 0;
    for (const uint32_t lane : EachLane(lanes_))
      undefined |= memory_.undefined_lanes(at(lane), sizeof(T)) & lane_bit(lane);
    return undefined == 0;
  }

  HWY_INLINE void read(LaneOf<T>* results) const {
    if (!uniform_) {
      for (const uint32_t lane : EachLane(lanes_))
        results[lane] = value(memory_.word(at(lane) / 4), at(lane) % 4, lane);
      return;
    }
    const uint32_t* words = memory_.word(at_ / 4);
    const uint32_t byte = at_ % 4;
    const LaneMask lanes = lanes_;
#pragma GCC ivdep
    for (uint32_t lane = 0; lane < warp_size; ++lane) {
      const LaneOf<T> loaded = value(words, byte, lane);
      const LaneOf<T> kept = results[lane];
      results[lane] = (lanes & lane_bit(lane)) != 0 ? loaded : kept;
    }
  }

  HWY_INLINE void write(const LaneOf<T>* values) const {
    if (!uniform_) {
      for (const uint32_t lane : EachLane(lanes_)) {
        put(memory_.word(at(lane) / 4), at(lane) % 4, lane, values[lane], ~0U);
        memory_.define(at(lane), sizeof(T), lane_bit(lane));
      }
      return;
    }
    uint32_t* words = memory_.word(at_ / 4);
    const uint32_t byte = at_ % 4;
    const LaneMask lanes = lanes_;
#pragma GCC ivdep
    for (uint32_t lane = 0; lane < warp_size; ++lane)
      put(words, byte, lane, values[lane], (lanes & lane_bit(lane)) != 0 ? ~0U : 0);
    memory_.define(at_, sizeof(T), lanes);
  }

 private:
  HWY_INLINE uint32_t at(uint32_t lane) const { return first_byte_ + access_.offsets[lane]; }

  static HWY_INLINE T value(const uint32_t* words, uint32_t byte, size_t lane) {
    if constexpr (sizeof(T) == 8) return words[lane] | uint64_t{words[warp_size + lane]} << 32;
    return static_cast<T>(sizeof(T) == 4 ? words[lane] : words[lane] >> (8 * byte));
  }

  static HWY_INLINE void put(uint32_t* words, uint32_t byte, size_t lane, LaneOf<T> value, uint32_t mask) {
    const uint32_t shift = sizeof(T) < 4 ? 8 * byte : 0;
    mask &= static_cast<uint32_t>(low_bytes(sizeof(T))) << shift;
    words[lane] = (words[lane] & ~mask) | ((static_cast<uint32_t>(value) << shift) & mask);
    if constexpr (sizeof(T) == 8)
      words[warp_size + lane] = (words[warp_size + lane] & ~mask) | (static_cast<uint32_t>(value >> 32) & mask);
  }

  LocalMemory& memory_;
  uint32_t first_byte_;
  const WarpAccess& access_;
  LaneMask lanes_;
  bool uniform_;
  uint32_t at_;
};

// The local in which all active lanes' accesses lie, or null.
HWY_INLINE const Warp::LocalObject* locate_local(const Op* op, Warp& warp, size_t first_input, WarpAccess& access) {
  const Addresses addresses(op, warp, first_input);
  const Address first = addresses.of(first_lane(warp.active));
  if (!addresses::is_local(first) || op->details->memory.space == ptx::Space::global) return nullptr;
  const Warp::LocalObject* local = warp.local_object(first);
  describe(op, warp, access);
  if (local == nullptr || local->variable->object->size < access.site->width) return nullptr;
  const auto limit = static_cast<uint32_t>(local->variable->object->size - access.site->width);
  return addresses.measure(addresses::local(addresses::local_object(first)), limit, access) ? local : nullptr;
}

template <class T>
HWY_NOINLINE const Op* load_local(const Op* op, Warp& warp) {
  const uint32_t count = op->details->result_count;
  WarpAccess access;
  const Warp::LocalObject* local = locate_local(op, warp, count, access);
  if (local == nullptr) return run_plain_load(op, warp);
  for (uint32_t i = 0; i < count; ++i) {
    const LocalValues<T> values(local->activation->locals, 4 * local->variable->first_word + i * sizeof(T), access);
    if (!values.is_defined()) return run_plain_load(op, warp);
    values.read(warp.result<LaneOf<T>>(op->slots[i]));
    warp.define(op->slots[i], warp.active);
  }
  return op + 1;
}

template <class T>
HWY_NOINLINE const Op* store_local(const Op* op, Warp& warp) {
  WarpAccess access;
  const Warp::LocalObject* local = locate_local(op, warp, 0, access);
  if (local == nullptr) return run_plain_store(op, warp);
  for (uint32_t i = 0; i < access.site->width / sizeof(T); ++i) {
    LocalValues<T>(local->activation->locals, 4 * local->variable->first_word + i * sizeof(T), access)
        .write(warp.input<LaneOf<T>>(op->slots[2 + i]));
  }
  warp.block().note_change();
  return op + 1;
}

template <class T>
HWY_NOINLINE const Op* load(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const uint32_t count = op->details->result_count;
  if (HWY_UNLIKELY(warp.undefined_inputs(op) != 0 || needs_lock(warp, op->details->memory.access)))
    return run_plain_load(op, warp);
  WarpAccess access;
  describe(op, warp, access);
  CachedTarget* target = locate(op, warp, Addresses(op, warp, count), access);
  if (HWY_UNLIKELY(target == nullptr)) return load_local<T>(op, warp);
  if (!is_all_defined(*target, access) && !touches_only_defined(*target, access)) return run_plain_load(op, warp);
  announce(*target, warp, access);
  for (uint32_t i = 0; i < count; ++i) {
    for_each_element<T>(access, Reader<T>{warp.result<LaneOf<T>>(op->slots[i]), target->data + i * sizeof(T)});
    warp.define(op->slots[i], warp.active);
  }
  return op + 1;
}

template <class T>
HWY_NOINLINE const Op* store(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const AccessSite& site = op->details->memory.access;
  if (HWY_UNLIKELY(warp.undefined_inputs(op) != 0 || needs_lock(warp, site) || warp.block().is_comparing_stores())) {
    return run_plain_store(op, warp);
  }
  WarpAccess access;
  describe(op, warp, access);
  CachedTarget* target = locate(op, warp, Addresses(op, warp, 0), access);
  if (HWY_UNLIKELY(target == nullptr)) return store_local<T>(op, warp);
  const uint32_t count = site.width / sizeof(T);
  for (uint32_t i = 0; i < count; ++i) access.values[i] = warp.input<std::byte>(op->slots[2 + i]);
  announce(*target, warp, access);
  if (!is_all_defined(*target, access)) {
    access.for_each_run([&](const Run& run) { target->definedness->define({run.offset, run.offset + run.size}); });
  }
  for (uint32_t i = 0; i < count; ++i) {
    for_each_element<T>(access, Writer<T>{warp.input<LaneOf<T>>(op->slots[2 + i]), target->data + i * sizeof(T)});
  }
  warp.block().note_change();
  return op + 1;
}

// A whole warp that does what it did last time: each half touches consecutive elements, or one and the same, of the
// same object. Then two addresses say everything.
template <class T, bool uniform_base>
class RegularAccess {
 public:
  HWY_INLINE RegularAccess(const Op* op, Warp& warp)
      : site_(op->details->memory.access), warp_(warp), target_(warp.block().cached_target(site_)) {}

  HWY_INLINE bool matches(const Op* op, size_t first_input) {
    if (warp_.active != all_lanes || warp_.has_undefined() || target_.owner != op->details) return false;
    const Addresses addresses(op, warp_, first_input);
    starts_ = {addresses.of(0) - target_.base, addresses.of(half_size) - target_.base};
    if (std::max(starts_[0], starts_[1]) >= target_.half_starts || (starts_[0] | starts_[1]) % sizeof(T) != 0)
      return false;
    if (target_.allocation != nullptr && target_.allocation->freed.load(std::memory_order_relaxed)) return false;
    return uniform_base ? addresses.indices_advance_by(target_.stride) : addresses.advance_by(target_.stride);
  }

  HWY_INLINE bool is_in_defined_prefix() const {
    return target_.window + std::max(starts_[0], starts_[1]) + half_bytes() <= target_.definedness->defined_prefix();
  }

  template <class Visit>
  HWY_INLINE void for_each_range(Visit visit) const {
    const uint64_t first = target_.window + starts_[0];
    const bool joined = starts_[1] == starts_[0] + uint64_t{half_size} * target_.stride;
    visit(first, joined ? starts_[1] - starts_[0] + half_bytes() : half_bytes());
    if (!joined) visit(target_.window + starts_[1], half_bytes());
  }

  HWY_INLINE void announce(const std::byte* values) const {
    if (target_.footprint != nullptr) {
      prefetch_for_later_warps();
      for_each_range([&](uint64_t offset, uint32_t size) { target_.note_touched(offset, size); });
    }
    if (!target_.watched) return;
    WarpAccess access;
    access.site = &site_;
    access.warp = warp_.index();
    access.lanes = all_lanes;
    access.shapes.fill(target_.stride != 0 ? Shape::consecutive : Shape::same);
    access.window = target_.window;
    access.values[0] = values;
    const auto lane_offsets = hn::IfThenElseZero(hn::FirstN(Narrow(), target_.stride != 0 ? step : 0),
                                                 hn::Mul(hn::Iota(Narrow(), 0), hn::Set(Narrow(), sizeof(T))));
    for (uint32_t lane = 0; lane < warp_size; lane += step) {
      const auto start = static_cast<uint32_t>(starts_[lane / half_size] + uint64_t{lane % half_size} * target_.stride);
      hn::Store(hn::Add(lane_offsets, hn::Set(Narrow(), start)), Narrow(), access.offsets.data() + lane);
    }
    warp_.block().announce(access, target_.allocation, target_.shared_index);
  }

  template <class Move>
  HWY_INLINE void move(Move move) const {
    for (size_t half = 0; half < 2; ++half) {
      target_.stride != 0 ? move.consecutive(half * half_size, starts_[half])
                          : move.all_of_half(half * half_size, starts_[half]);
    }
  }

  HWY_INLINE const CachedTarget& target() const { return target_; }

 private:
  // Too much runs between two accesses for the processor to see the stream by itself.
  HWY_INLINE void prefetch_for_later_warps() const {
    constexpr size_t cache_line = 64;
    constexpr size_t distance = size_t{8} * half_size * sizeof(T);
    for (size_t at = 0; at < half_size * sizeof(T); at += cache_line) {
      for (const uint64_t start : starts_) __builtin_prefetch(target_.data + start + distance + at);
    }
  }

  HWY_INLINE uint32_t half_bytes() const { return (half_size - 1) * target_.stride + sizeof(T); }

  const AccessSite& site_;
  Warp& warp_;
  CachedTarget& target_;
  std::array<uint64_t, 2> starts_;
};

template <class T, bool uniform_base>
const Op* load_regular(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  RegularAccess<T, uniform_base> access(op, warp);
  if (HWY_UNLIKELY(!access.matches(op, 1) || !access.is_in_defined_prefix())) return load<T>(op, warp);
  access.announce(nullptr);
  access.move(Reader<T>{warp.result<LaneOf<T>>(op->slots[0]), access.target().data});
  return op + 1;
}

template <class T, bool uniform_base>
const Op* store_regular(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  RegularAccess<T, uniform_base> access(op, warp);
  if (HWY_UNLIKELY(warp.block().is_comparing_stores() || !access.matches(op, 0))) return store<T>(op, warp);
  access.announce(warp.input<std::byte>(op->slots[2]));
  if (!access.is_in_defined_prefix()) {
    access.for_each_range(
        [&](uint64_t offset, uint32_t size) { access.target().definedness->define({offset, offset + size}); });
  }
  access.move(Writer<T>{warp.input<LaneOf<T>>(op->slots[2]), access.target().data});
  warp.block().note_change();
  return op + 1;
}

const Op* branch(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (HWY_UNLIKELY(warp.undefined_lanes(op->slots[0]) != 0)) return run_plain_branch(op, warp);
  const auto* predicate = warp.input<uint32_t>(op->slots[0]);
  LaneMask holds = 0;
  for (uint32_t lane = 0; lane < warp_size; lane += step) {
    holds |= bits_of(hn::Ne(hn::Load(Narrow(), predicate + lane), hn::Zero(Narrow())), lane);
  }
  return follow_branch(op, warp, holds);
}

const CachedTarget* begin_update(const Op* op, Warp& warp, WarpAccess& access) {
  if (warp.undefined_inputs(op) != 0) return nullptr;
  describe(op, warp, access);
  CachedTarget* target = locate(op, warp, Addresses(op, warp, 1), access);
  if (target == nullptr || (!is_all_defined(*target, access) && !touches_only_defined(*target, access))) return nullptr;
  announce(*target, warp, access);
  return target;
}

template <class T>
Handler handler_for(const MemoryForm& form, bool uniform_base) {
  const bool single = form.value_count() == 1 && !form.access.atomic && !form.access.is_volatile;
  if constexpr (std::is_unsigned_v<T>) {
    if (form.access.writes())
      return !single ? store<T> : uniform_base ? store_regular<T, true> : store_regular<T, false>;
  }
  return !single ? load<T> : uniform_base ? load_regular<T, true> : load_regular<T, false>;
}

Handler handler_for(const MemoryForm& form, bool uniform_base) {
  const bool extends_sign = form.signed_value && !form.access.writes();
  switch (form.access.value_width) {
    case 1: return extends_sign ? handler_for<int8_t>(form, uniform_base) : handler_for<uint8_t>(form, uniform_base);
    case 2: return extends_sign ? handler_for<int16_t>(form, uniform_base) : handler_for<uint16_t>(form, uniform_base);
    case 4: return handler_for<uint32_t>(form, uniform_base);
    default: return handler_for<uint64_t>(form, uniform_base);
  }
}

}  // namespace
}  // namespace warpgrind::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace warpgrind::cpu {
namespace {

SimdLevel level_of(const Options& options) { return options.fast_access ? options.simd : SimdLevel::baseline; }

}  // namespace

Handler access_handler(const MemoryForm& form, bool uniform_base, const Options& options) {
  switch (level_of(options)) {
    case SimdLevel::avx512: return N_AVX3::handler_for(form, uniform_base);
    case SimdLevel::avx2: return N_AVX2::handler_for(form, uniform_base);
    default: return form.access.writes() ? run_plain_store : run_plain_load;
  }
}

Handler branch_handler(const Options& options) {
  switch (level_of(options)) {
    case SimdLevel::avx512: return N_AVX3::branch;
    case SimdLevel::avx2: return N_AVX2::branch;
    default: return run_plain_branch;
  }
}

const CachedTarget* begin_fast_update(const Op* op, Warp& warp, WarpAccess& access) {
  switch (level_of(warp.block().launch().options)) {
    case SimdLevel::avx512: return N_AVX3::begin_update(op, warp, access);
    case SimdLevel::avx2: return N_AVX2::begin_update(op, warp, access);
    default: return nullptr;
  }
}

}  // namespace warpgrind::cpu
#endif
