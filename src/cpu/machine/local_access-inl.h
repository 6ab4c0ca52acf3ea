// Loads and stores of a warp's local memory. Compiled once for each of Highway's targets.
#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/machine/lane_access.h"
#include "cpu/machine/moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpgrind::cpu::HWY_NAMESPACE {

// One value of all active lanes in one local.
template <class T>
class LocalValues {
 public:
  HWY_INLINE LocalValues(LocalMemory& memory, uint32_t first_byte, const MeasuredAccess& access)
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
  const MeasuredAccess& access_;
  LaneMask lanes_;
  bool uniform_;
  uint32_t at_;
};

// The local in which all active lanes' accesses lie, or null.
HWY_INLINE const Warp::LocalObject* locate_local(const Op* op, Warp& warp, size_t first_input, MeasuredAccess& access) {
  const Addresses addresses(op, warp, first_input);
  const Address first = addresses.of(first_lane(warp.active));
  if (!addresses::is_local(first) || op->details->memory.space == ptx::Space::global) return nullptr;
  const Warp::LocalObject* local = warp.local_object(first);
  describe(op, warp, access);
  if (local == nullptr || local->variable->object->size < access.site->width) return nullptr;
  const auto limit = static_cast<uint32_t>(local->variable->object->size - access.site->width);
  const Address origin = addresses::local(addresses::local_object(first));
  return first - origin <= limit && addresses.measure(origin, limit, access) ? local : nullptr;
}

template <class T>
HWY_NOINLINE const Op* load_local(const Op* op, Warp& warp) {
  const uint32_t count = op->details->result_count;
  MeasuredAccess access;
  const Warp::LocalObject* local = locate_local(op, warp, count, access);
  if (local == nullptr) return run_plain_load(op, warp);
  for (uint32_t i = 0; i < count; ++i) {
    const LocalValues<T> values(*local->memory, 4 * local->variable->first_word + i * sizeof(T), access);
    if (!values.is_defined()) return run_plain_load(op, warp);
    values.read(warp.result<LaneOf<T>>(op->slots[i]));
    warp.define(op->slots[i], warp.active);
  }
  return op + 1;
}

template <class T>
HWY_NOINLINE const Op* store_local(const Op* op, Warp& warp) {
  MeasuredAccess access;
  const Warp::LocalObject* local = locate_local(op, warp, 0, access);
  if (local == nullptr) return run_plain_store(op, warp);
  for (uint32_t i = 0; i < access.site->width / sizeof(T); ++i) {
    LocalValues<T>(*local->memory, 4 * local->variable->first_word + i * sizeof(T), access)
        .write(warp.input<LaneOf<T>>(op->slots[2 + i]));
  }
  warp.block().note_change();
  return op + 1;
}

}  // namespace warpgrind::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
