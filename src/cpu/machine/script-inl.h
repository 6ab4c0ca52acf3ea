// The handlers that only scripts have. Compiled once for each of Highway's targets, after `moves-inl.h`.
#include "cpu/machine/block.h"
#include "cpu/machine/script.h"

HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {

enum class Pattern : uint8_t { consecutive, some_consecutive, one_for_each_half, any };

template <class T, Pattern pattern, class Move>
HWY_INLINE void move_recorded(const MeasuredAccess& access, Move move) {
  if constexpr (pattern == Pattern::any) return for_each_element<T>(access, move);
#pragma GCC unroll 2
  for (uint32_t half = 0; half < 2; ++half) {
    const uint32_t begin = half * half_size;
    const uint32_t base = access.half_bases[half];
    if constexpr (pattern == Pattern::consecutive) move.consecutive(begin, base + (begin * uint32_t{sizeof(T)}));
    if constexpr (pattern == Pattern::one_for_each_half) move.all_of_half(begin, base);
    if constexpr (pattern == Pattern::some_consecutive)
      move.blended(begin, base + (begin * uint32_t{sizeof(T)}), access.lanes);
  }
}

template <class T, bool writes, Pattern pattern>
const Op* recorded_access(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (HWY_UNLIKELY(warp.has_undefined() || warp.block().has_unset_shared())) {
    const bool stores_defined = writes && !warp.block().has_unset_shared() && warp.undefined_data(op) == 0;
    if (writes ? !stores_defined : warp.block().has_unset_shared()) return run_plain_recorded_access(op, warp);
    for (size_t i = 0; i < op->details->result_count; ++i) warp.define(op->slots[i], warp.active);
  }
  const auto& places = *reinterpret_cast<const SharedPlaces*>(op->immediate);  // NOLINT(performance-no-int-to-ptr)
  const uint32_t count = pattern == Pattern::any ? op->details->memory.access.width / sizeof(T) : 1;
  for (uint32_t i = 0; i < count; ++i) {
    std::byte* const data = places.data + (i * sizeof(T));
    if constexpr (writes) {
      move_recorded<T, pattern>(places.access, Writer<T>{warp.input<LaneOf<T>>(op->slots[2 + i]), data});
    } else {
      move_recorded<T, pattern>(places.access, Reader<T>{warp.result<LaneOf<T>>(op->slots[i]), data});
    }
  }
  return op + 1;
}

template <class T, bool writes>
Handler recorded_handler_for(const MemoryForm& form, const SharedPlaces& places, bool spare_lanes) {
  const bool is_whole = places.access.lanes == all_lanes || spare_lanes;
  if (form.value_count() == 1 && places.has_room) {
    if (places.access.stride == 0 && is_whole) return recorded_access<T, writes, Pattern::one_for_each_half>;
    if (places.access.stride == sizeof(T) && is_whole) return recorded_access<T, writes, Pattern::consecutive>;
    if constexpr (sizeof(T) >= 4) {
      if (places.access.stride == sizeof(T)) return recorded_access<T, writes, Pattern::some_consecutive>;
    }
  }
  return recorded_access<T, writes, Pattern::any>;
}

inline const Op* guard(const Op* op, Registers& registers) {
  const Warp& warp = Warp::of(registers);
  if (HWY_UNLIKELY(warp.has_undefined())) return run_plain_guard(op, registers);
  return ((lanes_that_hold(warp.input<uint32_t>(op->slots[0])) ^ op->immediate) & warp.active) == 0 ? op + 1
                                                                                                    : suspended;
}

}  // namespace warpgrind::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
