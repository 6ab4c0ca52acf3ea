// Shuffles of a whole warp by one distance. Compiled once for each of Highway's targets, after `addresses-inl.h`.
#include "cpu/machine/collective.h"

HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {

template <Shuffle mode>
const Op* shuffle_whole_warp(const Op* op, Registers& registers) {
  constexpr uint32_t vectors = warp_size / step;
  constexpr uint32_t whole_width = mode == Shuffle::up ? 0 : warp_size - 1;
  const Warp& warp = Warp::of(registers);
  const auto* distances = warp.input<uint32_t>(op->slots[3]);
  const auto* bounds = warp.input<uint32_t>(op->slots[4]);
  const auto* masks = warp.input<uint32_t>(op->slots[5]);
  const uint32_t distance = distances[0] % warp_size;
  // What lies in the pool is the same in all lanes.
  const auto is_all = [&](Slot slot, const uint32_t* lanes, uint32_t value) {
    return slot < 0 ? lanes[0] == value : all_lanes == lanes_where([&](uint32_t lane) {
                                            return hn::Eq(hn::Load(Narrow(), lanes + lane), all(value));
                                          });
  };
  if (HWY_UNLIKELY(warp.active != all_lanes || warp.has_undefined() || !is_all(op->slots[3], distances, distances[0]) ||
                   !is_all(op->slots[4], bounds, whole_width) || !is_all(op->slots[5], masks, all_lanes)))
    return run_collective(op, registers);

  const auto* values = warp.input<uint32_t>(op->slots[2]);
  const auto vector = [&](uint32_t number) { return hn::Load(Narrow(), values + (size_t{number % vectors} * step)); };
  const uint32_t rotation = mode == Shuffle::up ? warp_size - distance : distance;
  const auto numbers = hn::Iota(Narrow(), 0);
  const auto moved =
      mode == Shuffle::butterfly ? hn::Xor(numbers, all(distance)) : hn::Add(numbers, all(rotation % step));
  const auto within = hn::IndicesFromVec(Narrow(), hn::And(moved, all(step - 1)));
  const auto is_below = [](auto small, uint32_t limit) { return hn::Eq(hn::Min(small, all(limit - 1)), small); };
#pragma GCC unroll 4
  for (uint32_t number = 0; number < vectors; ++number) {
    auto result = all(values[distance]);
    auto in_range = all(1);
    if constexpr (mode == Shuffle::butterfly) result = hn::TableLookupLanes(vector(number ^ (distance / step)), within);
    if constexpr (mode == Shuffle::up || mode == Shuffle::down) {
      const uint32_t first = number + (rotation / step);
      const auto rotated = hn::IfThenElse(is_below(moved, step), hn::TableLookupLanes(vector(first), within),
                                          hn::TableLookupLanes(vector(first + 1), within));
      const auto source = hn::Add(numbers, all((number * step) + (mode == Shuffle::up ? -distance : distance)));
      result = hn::IfThenElse(is_below(source, warp_size), rotated, vector(number));
      in_range = hn::IfThenElseZero(is_below(source, warp_size), in_range);
    }
    hn::Store(result, Narrow(), warp.result<uint32_t>(op->slots[0]) + (size_t{number} * step));
    hn::Store(in_range, Narrow(), warp.result<uint32_t>(op->slots[1]) + (size_t{number} * step));
  }
  return op + 1;
}

inline Handler collective_handler_for(const Collective& collective) {
  if (!collective.shuffle) return run_collective;
  constexpr std::array<Handler, 4> by_mode{shuffle_whole_warp<Shuffle::up>, shuffle_whole_warp<Shuffle::down>,
                                           shuffle_whole_warp<Shuffle::butterfly>, shuffle_whole_warp<Shuffle::index>};
  return by_mode[static_cast<size_t>(*collective.shuffle)];
}

}  // namespace warpgrind::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
