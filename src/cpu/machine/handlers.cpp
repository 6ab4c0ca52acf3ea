// Highway compiles this file once for AVX2 and once for AVX-512. Older processors take the plain paths.
#include "cpu/machine/handlers.h"

#include <algorithm>
#include <cstring>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/machine/collective.h"
#include "cpu/machine/control.h"
#include "cpu/machine/lane_access.h"
#include "cpu/machine/script.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/machine/handlers.cpp"
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_SCALAR | HWY_EMU128))  // NOLINT(bugprone-macro-parentheses)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
#include "cpu/machine/local_access-inl.h"
#include "cpu/machine/script-inl.h"
#include "cpu/machine/shuffle-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {
namespace {

// The global or shared object in which all active lanes' accesses lie, or null.
HWY_INLINE CachedTarget* locate(const Op* op, Warp& warp, size_t first_input, MeasuredAccess& access) {
  describe(op, warp, access);
  const Addresses addresses(op, warp, first_input);
  const Address first = addresses.of(first_lane(warp.active));
  CachedTarget& target = warp.block().cached_target(*access.site);
  const bool hit = target.owner == op->details && first - target.base <= target.limit;
  if (HWY_UNLIKELY(!hit) && (addresses::is_local(first) || !aim(target, warp, *op->details, first))) return nullptr;
  if (target.is_freed() || !addresses.measure(target.base, target.limit, access)) return nullptr;
  access.base_offset = target.base_offset;
  find_stride(access);
  if (access.lanes == all_lanes) {
    const bool regular = access.scattered == nullptr;
    target.stride = access.stride;
    target.index_stride = addresses.steps_in(access.stride);
    target.half_starts = regular ? target.limit - uint64_t{half_size - 1} * access.stride + 1 : 0;
  }
  return &target;
}

HWY_INLINE bool is_all_defined(const CachedTarget& target, const WarpAccess& access) {
  return target.base_offset + target.limit + access.site->width <= target.definedness->defined_prefix();
}

[[gnu::flatten]] HWY_NOINLINE bool touches_only_defined(const CachedTarget& target, const WarpAccess& access) {
  bool defined = true;
  access.for_each_word(
      [&](uint64_t word, uint64_t bits) { defined &= target.definedness->is_word_defined(word, bits); });
  if (defined || target.allocation == nullptr) return defined;
  defined = true;
  access.for_each_span([&](const LaneSpan& run) {
    if (!run.is_solid(access.site->width)) {
      defined = false;
    } else if (const ByteRange range = run.extent(access.site->width); defined) {
      notice_host_writes(*target.allocation, range);
      defined = target.definedness->is_defined(range);
    }
  });
  return defined;
}

[[gnu::flatten]] HWY_NOINLINE void define(const CachedTarget& target, const WarpAccess& access) {
  access.for_each_word([&](uint64_t word, uint64_t bits) { target.definedness->define_word(word, bits); });
}

HWY_INLINE void announce(const CachedTarget& target, Warp& warp, const WarpAccess& access) {
  if (target.footprint != nullptr) target.footprint->add(access);
  if (target.watched) warp.block().announce(access, target.allocation, target.shared_index);
}

template <class T>
HWY_NOINLINE const Op* load(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const uint32_t count = op->details->result_count;
  if (HWY_UNLIKELY(warp.undefined_inputs(op) != 0 || needs_lock(op, warp))) return run_plain_load(op, warp);
  MeasuredAccess access;
  const CachedTarget* target = locate(op, warp, count, access);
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
  if (HWY_UNLIKELY(warp.undefined_inputs(op) != 0 || needs_lock(op, warp) || warp.block().is_comparing_stores())) {
    return run_plain_store(op, warp);
  }
  MeasuredAccess access;
  const CachedTarget* target = locate(op, warp, 0, access);
  if (HWY_UNLIKELY(target == nullptr)) return store_local<T>(op, warp);
  const uint32_t count = site.width / sizeof(T);
  for (uint32_t i = 0; i < count; ++i) access.values[i] = warp.input<std::byte>(op->slots[2 + i]);
  announce(*target, warp, access);
  if (!is_all_defined(*target, access)) define(*target, access);
  for (uint32_t i = 0; i < count; ++i) {
    for_each_element<T>(access, Writer<T>{warp.input<LaneOf<T>>(op->slots[2 + i]), target->data + i * sizeof(T)});
  }
  warp.block().note_change();
  return op + 1;
}

// A whole warp that does what it did last time: each half touches evenly spaced elements, or one and the same, of the
// same object. Then two addresses say everything.
template <class T, bool uniform_base>
class RegularAccess {
 public:
  HWY_INLINE RegularAccess(const Op* op, Warp& warp)
      : op_(op), warp_(warp), target_(warp.block().cached_target(op->details->memory.access)) {}

  HWY_INLINE bool matches(size_t first_input) {
    if (warp_.active != all_lanes || warp_.has_undefined() || target_.owner != op_->details) return false;
    const Addresses addresses(op_, warp_, first_input);
    low_ = addresses.of(0) - target_.base;
    high_ = addresses.of(half_size) - target_.base;
    if (std::max(low_, high_) >= target_.half_starts || (low_ | high_) % sizeof(T) != 0 || target_.is_freed())
      return false;
    return uniform_base ? addresses.indices_advance_by(target_.index_stride) : addresses.advance_by(target_.stride);
  }

  HWY_INLINE bool is_in_defined_prefix() const {
    return target_.base_offset + std::max(low_, high_) + uint64_t{half_size - 1} * target_.stride + sizeof(T) <=
           target_.definedness->defined_prefix();
  }

  template <class Move>
  HWY_INLINE void move(Move move) const {
    if (target_.stride != 0) {
      move.consecutive(0, low_);
      move.consecutive(half_size, high_);
    } else {
      move.all_of_half(0, low_);
      move.all_of_half(half_size, high_);
    }
  }

  // What a plain load reads is the same whether the checks hear of it before or after.
  HWY_INLINE const Op* finish_load() const {
    if (HWY_UNLIKELY(target_.stride > sizeof(T))) return finish_strided<false>(op_, warp_, target_, low_, high_);
    move(Reader<T>{warp_.result<LaneOf<T>>(op_->slots[0]), target_.data});
    return target_.footprint != nullptr ? announce_global_load(op_, warp_, target_, low_, high_)
                                        : announce_load(op_, warp_, target_, low_, high_);
  }

  HWY_INLINE const Op* finish_store() const {
    if (HWY_UNLIKELY(target_.stride > sizeof(T))) return finish_strided<true>(op_, warp_, target_, low_, high_);
    if (target_.footprint != nullptr) note_halves(target_, low_, high_);
    WarpAccess access = described(op_, warp_, target_, low_, high_);
    access.values[0] = warp_.input<std::byte>(op_->slots[2]);
    if (target_.watched) warp_.block().announce(access, target_.allocation, target_.shared_index);
    if (!is_in_defined_prefix()) {
      const uint64_t size = uint64_t{half_size - 1} * target_.stride + sizeof(T);
      for (const uint64_t start : {target_.base_offset + low_, target_.base_offset + high_}) {
        for_each_word({start, start + size},
                      [&](uint64_t word, uint64_t bits) { target_.definedness->define_word(word, bits); });
      }
    }
    move(Writer<T>{warp_.input<LaneOf<T>>(op_->slots[2]), target_.data});
    warp_.block().note_change();
    return op_ + 1;
  }

 private:
  static constexpr uint32_t half_bytes = half_size * sizeof(T);

  static HWY_INLINE WarpAccess described(const Op* op, const Warp& warp, const CachedTarget& target, uint32_t low,
                                         uint32_t high) {
    return {&op->details->memory.access,
            warp.index(),
            all_lanes,
            target.base_offset,
            nullptr,
            {low, high - half_size * target.stride},
            target.stride};
  }

  static HWY_INLINE void note_halves(CachedTarget& target, uint64_t low, uint64_t high) {
    if (target.stride == 0) {
      target.footprint->add_small(target.base_offset + low, sizeof(T));
      if (high != low) target.footprint->add_small(target.base_offset + high, sizeof(T));
      return;
    }
    // Too much runs between two accesses for the processor to see the stream by itself.
    constexpr size_t cache_line = 64;
    constexpr int64_t least_distance = int64_t{8} * half_bytes;
    const int64_t step = static_cast<int64_t>(low) - std::exchange(target.last_start, low);
    const int64_t distance = step > least_distance ? 3 * step : least_distance;
    for (size_t at = 0; at < half_bytes; at += cache_line) {
      __builtin_prefetch(target.data + low + distance + at);
      __builtin_prefetch(target.data + high + distance + at);
    }
    if (high == low + half_bytes) return target.note_touched(target.base_offset + low, 2 * half_bytes);
    target.footprint->add_small(target.base_offset + low, half_bytes);
    target.footprint->add_small(target.base_offset + high, half_bytes);
  }

  // These are tail calls, so that the handler itself needs no stack frame.
  template <bool writes>
  static HWY_NOINLINE const Op* finish_strided(const Op* op, Warp& warp, CachedTarget& target, uint64_t low,
                                               uint64_t high) {
    const auto move_all = [&, stride = size_t{target.stride}](auto move) {
#pragma GCC unroll 16
      for (size_t i = 0; i < half_size; ++i) move(i, low + (i * stride));
#pragma GCC unroll 16
      for (size_t i = 0; i < half_size; ++i) move(half_size + i, high + (i * stride));
    };
    WarpAccess access = described(op, warp, target, low, high);
    if constexpr (writes) {
      access.values[0] = warp.input<std::byte>(op->slots[2]);
    } else {
      move_all(Reader<T>{warp.result<LaneOf<T>>(op->slots[0]), target.data});
    }
    announce(target, warp, access);
    if constexpr (writes) {
      if (!is_all_defined(target, access)) define(target, access);
      move_all(Writer<T>{warp.input<LaneOf<T>>(op->slots[2]), target.data});
      warp.block().note_change();
    }
    return op + 1;
  }
  static HWY_NOINLINE const Op* announce_load(const Op* op, Warp& warp, CachedTarget& target, uint64_t low,
                                              uint64_t high) {
    if (target.watched)
      warp.block().announce(described(op, warp, target, low, high), target.allocation, target.shared_index);
    return op + 1;
  }
  [[gnu::flatten]] static HWY_NOINLINE const Op* announce_global_load(const Op* op, Warp& warp, CachedTarget& target,
                                                                      uint64_t low, uint64_t high) {
    note_halves(target, low, high);
    return target.watched ? announce_load(op, warp, target, low, high) : op + 1;
  }

  const Op* op_;
  Warp& warp_;
  CachedTarget& target_;
  uint64_t low_ = 0;  // The offsets of the two halves from the target's base.
  uint64_t high_ = 0;
};

template <class T, bool uniform_base>
const Op* load_regular(const Op* op, Registers& registers) {
  RegularAccess<T, uniform_base> access(op, Warp::of(registers));
  return HWY_LIKELY(access.matches(1) && access.is_in_defined_prefix()) ? access.finish_load() : load<T>(op, registers);
}

template <class T, bool uniform_base>
[[gnu::flatten]] const Op* store_regular(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  RegularAccess<T, uniform_base> access(op, warp);
  return HWY_LIKELY(!warp.block().is_comparing_stores() && access.matches(0)) ? access.finish_store()
                                                                              : store<T>(op, warp);
}

const Op* branch(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (HWY_UNLIKELY(warp.undefined_lanes(op->slots[0]) != 0)) return run_plain_branch(op, warp);
  return follow_branch(op, warp, lanes_that_hold(warp.input<uint32_t>(op->slots[0])));
}

const CachedTarget* begin_update(const Op* op, Warp& warp, MeasuredAccess& access) {
  if (warp.undefined_inputs(op) != 0) return nullptr;
  const CachedTarget* target = locate(op, warp, 1, access);
  if (target == nullptr || (!is_all_defined(*target, access) && !touches_only_defined(*target, access))) return nullptr;
  announce(*target, warp, access);
  return target;
}

template <class T>
Handler handler_for(const MemoryForm& form) {
  const bool single = form.value_count() == 1 && !form.access.is_strong();
  if constexpr (std::is_unsigned_v<T>) {
    if (form.access.writes())
      return !single ? store<T> : form.uniform_base ? store_regular<T, true> : store_regular<T, false>;
  }
  return !single ? load<T> : form.uniform_base ? load_regular<T, true> : load_regular<T, false>;
}

// Calls `choose` with a value of the type that the access moves.
template <class Choose>
Handler by_type(const MemoryForm& form, Choose choose) {
  const bool extends_sign = form.signed_value && !form.access.writes();
  switch (form.access.value_width) {
    case 1: return extends_sign ? choose(int8_t{}) : choose(uint8_t{});
    case 2: return extends_sign ? choose(int16_t{}) : choose(uint16_t{});
    case 4: return choose(uint32_t{});
    default: return choose(uint64_t{});
  }
}

Handler handler_for(const MemoryForm& form) {
  return by_type(form, [&]<class T>(T /*value*/) { return handler_for<T>(form); });
}

Handler handler_for(const MemoryForm& form, const SharedPlaces& places, bool spare_lanes) {
  return by_type(form, [&]<class T>(T /*value*/) {
    if constexpr (std::is_unsigned_v<T>) {
      if (form.access.writes()) return recorded_handler_for<T, true>(form, places, false);
    }
    return recorded_handler_for<T, false>(form, places, spare_lanes);
  });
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

Handler access_handler(const MemoryForm& form, const Options& options) {
  if (form.enclosing_word != 0) return run_enclosing_word_load;
  if (form.stores_private_pointer) return run_pointer_store;
  switch (level_of(options)) {
    case SimdLevel::avx512: return N_AVX3::handler_for(form);
    case SimdLevel::avx2: return N_AVX2::handler_for(form);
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

Handler guard_handler(const Options& options) {
  switch (level_of(options)) {
    case SimdLevel::avx512: return N_AVX3::guard;
    case SimdLevel::avx2: return N_AVX2::guard;
    default: return run_plain_guard;
  }
}

Handler collective_handler(const Collective& collective, const Options& options) {
  switch (level_of(options)) {
    case SimdLevel::avx512: return N_AVX3::collective_handler_for(collective);
    case SimdLevel::avx2: return N_AVX2::collective_handler_for(collective);
    default: return run_collective;
  }
}

Handler recorded_access_handler(const Op& op, const SharedPlaces& places, const Options& options) {
  switch (level_of(options)) {
    case SimdLevel::avx512: return N_AVX3::handler_for(op.details->memory, places, op.spare_lanes);
    case SimdLevel::avx2: return N_AVX2::handler_for(op.details->memory, places, op.spare_lanes);
    default: return run_plain_recorded_access;
  }
}

const CachedTarget* begin_fast_update(const Op* op, Warp& warp, MeasuredAccess& access) {
  switch (level_of(warp.block().launch().options)) {
    case SimdLevel::avx512: return N_AVX3::begin_update(op, warp, access);
    case SimdLevel::avx2: return N_AVX2::begin_update(op, warp, access);
    default: return nullptr;
  }
}

}  // namespace warpgrind::cpu
#endif
