#include "cpu/machine/register_shadow.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/machine/block.h"
#include "cpu/machine/matrix_shadow.h"
#include "cpu/machine/warp.h"

namespace warpgrind::cpu {
namespace {

// Works out one lane's result from inputs of which at least one is partly undefined.
class LaneRule {
 public:
  static constexpr size_t max_inputs = 8;

  LaneRule(const Op* op, const Warp& warp, uint32_t lane)
      : op_(op),
        details_(*op->details),
        semantics_(*details_.semantics),
        count_(std::min<size_t>(details_.input_count, max_inputs)) {
    for (size_t i = 0; i < count_; ++i) {
      const Datum input = warp.read(details_.operand(details_.result_count + i), lane);
      const uint64_t mask = semantics_.inputs[i] == ptx::Type::pred ? 1 : low_bytes(ptx::size_of(semantics_.inputs[i]));
      values_[i] = input.value & mask;
      unset_bits_[i] = {input.unset.bits & mask, input.unset.origin};
      any_ |= unset_bits_[i];
    }
  }

  UnsetBits result() const {
    if (!any_) return {};
    switch (details_.result_count == 1 ? semantics_.rule : ShadowRule::whole) {
      case ShadowRule::upward: return computed(any_.bits | -any_.bits);
      case ShadowRule::product: return product();
      case ShadowRule::bitwise: return computed(any_.bits);
      case ShadowRule::bit_and: return {any_.bits & may_be_one(0) & may_be_one(1), any_.origin};
      case ShadowRule::bit_or: return {any_.bits & may_be_zero(0) & may_be_zero(1), worse_origin()};
      case ShadowRule::equality: return is_settled() ? UnsetBits{} : computed(1);
      case ShadowRule::select: return selected();
      case ShadowRule::moves: return moved();
      default: return computed(spoiled_bits());
    }
  }

 private:
  UnsetBits computed(uint64_t bits) const { return {bits, computed_from(any_.origin, details_.site)}; }
  // A wrong result that is merged with unset padding stays a wrong result.
  OriginId worse_origin() const {
    return any_.origin != poison && unset_bits_[1] && is_wrong_result(unset_bits_[1].origin) ? unset_bits_[1].origin
                                                                                             : any_.origin;
  }
  bool is_settled() const { return details_.compares_with_itself || ((values_[0] ^ values_[1]) & ~any_.bits) != 0; }
  uint64_t may_be_one(size_t input) const { return values_[input] | unset_bits_[input].bits; }
  uint64_t may_be_zero(size_t input) const { return ~values_[input] | unset_bits_[input].bits; }

  // The two halves of a `half2` are computed apart, and the second may be padding.
  uint64_t spoiled_bits() const {
    constexpr uint64_t low = 0xFFFF;
    constexpr uint64_t high = low << 16;
    const ptx::Type type = semantics_.results[0];
    if (type != ptx::Type::f16x2 && type != ptx::Type::bf16x2) return ~uint64_t{0};
    if (semantics_.inputs[0] == ptx::Type::f32) return (unset_bits_[0] ? high : 0) | (unset_bits_[1] ? low : 0);
    for (size_t i = 0; i < count_; ++i) {
      if (unset_bits_[i] && semantics_.inputs[i] != type) return ~uint64_t{0};
    }
    return ((any_.bits & low) != 0 ? low : 0) | ((any_.bits & high) != 0 ? high : 0);
  }

  UnsetBits product() const {
    const bool zero = may_be_one(0) == 0 || may_be_one(1) == 0;
    const uint64_t bits = zero ? unset_bits_[2].bits : any_.bits;
    return bits == 0 ? UnsetBits{} : computed(bits | -bits);
  }

  UnsetBits selected() const {
    if (!unset_bits_[2]) return unset_bits_[values_[2] != 0 ? 0 : 1];
    const bool no_matter = values_[0] == values_[1] && !unset_bits_[0] && !unset_bits_[1];
    return no_matter ? UnsetBits{} : computed(~uint64_t{0});
  }

  UnsetBits moved() const {
    alignas(64) std::array<std::array<uint64_t, warp_size>, Op::inline_slots> scratch;
    Op op{.immediate = op_->immediate};
    op.all_slots = op.slots.data();
    scratch[0][0] = 0;
    for (size_t i = 0; i < count_; ++i) {
      const bool is_data = ((semantics_.data_inputs >> i) & 1U) != 0;
      if (!is_data && unset_bits_[i]) return computed(~uint64_t{0});
      scratch[i + 1][0] = is_data ? unset_bits_[i].bits : values_[i];
      op.slots[i + 1] = static_cast<Slot>((i + 1) * sizeof scratch[0]);
    }
    Registers registers{.frame = reinterpret_cast<std::byte*>(scratch.data()), .active = lane_bit(0)};
    op_->run(&op, registers);
    return {scratch[0][0], any_.origin};
  }

  const Op* op_;
  const OpDetails& details_;
  const Semantics& semantics_;
  size_t count_;
  std::array<uint64_t, max_inputs> values_{};
  std::array<UnsetBits, max_inputs> unset_bits_{};
  UnsetBits any_;
};

void shade_results(const OpDetails& details, Warp& warp, LaneMask lanes, UnsetBits unset) {
  for (size_t i = 0; i < details.result_count; ++i) warp.set_unset_bits(details.operand(i), lanes, unset);
}

template <class Lane>
LaneMask zero_lanes(const Lane* values, uint64_t significant) {
  bool any = false;
  for (uint32_t lane = 0; lane < warp_size; ++lane) any |= (values[lane] & static_cast<Lane>(significant)) == 0;
  LaneMask lanes = 0;
  for (uint32_t lane = 0; any && lane < warp_size; ++lane)
    lanes |= (values[lane] & significant) == 0 ? lane_bit(lane) : 0;
  return lanes;
}

}  // namespace

int RegisterShadow::undefine(Slot slot, LaneMask lanes, UnsetBits unset) {
  if (index(slot) >= lanes_.size()) {
    lanes_.resize(index(slot) + 1);
    unset_bits_.resize(index(slot) + 1);
  }
  auto& of_lanes = unset_bits_[index(slot)];
  if (!of_lanes) of_lanes = std::make_unique<std::array<UnsetBits, warp_size>>();
  for (const uint32_t lane : EachLane(lanes)) (*of_lanes)[lane] = unset;
  LaneMask& undefined = lanes_[index(slot)];
  return std::exchange(undefined, undefined | lanes) == 0 && lanes != 0 ? 1 : 0;
}

int RegisterShadow::clear() {
  int change = 0;
  for (LaneMask& lanes : lanes_) change -= std::exchange(lanes, 0) != 0 ? 1 : 0;
  return change;
}

const Op* run_with_shadow(const Op* op, Warp& warp) {
  const OpDetails& details = *op->details;
  const LaneMask spoiled = warp.undefined_inputs(op);
  if (spoiled != 0 && details.semantics->warp_wide) {
    shade_matrix_product(op, warp);
    return op->run(op, warp);
  }
  // A result may be the register of an input, so each lane's unset is worked out before that lane changes.
  for (const uint32_t lane : EachLane(spoiled)) {
    UnsetBits unset = LaneRule(op, warp, lane).result();
    if (details.semantics->results[0] == ptx::Type::pred) unset.bits &= 1;
    shade_results(details, warp, lane_bit(lane), unset);
  }
  for (size_t i = 0; i < details.result_count; ++i) warp.define(op->all_slots[i], warp.active & ~spoiled);
  return op->run(op, warp);
}

const Op* run_checked_division(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const OpDetails& details = *op->details;
  const uint64_t significant = low_bytes(ptx::size_of(details.semantics->inputs[1]));
  const Slot divisor = op->slots[2];
  LaneMask lanes = details.wide[2] ? zero_lanes(warp.input<uint64_t>(divisor), significant)
                                   : zero_lanes(warp.input<uint32_t>(divisor), significant);
  // A result that is already undefined keeps its origin.
  lanes &= warp.active & ~warp.undefined_lanes(op->slots[0]);
  if (lanes != 0) {
    const Origin origin{.cause = Origin::Cause::division_by_zero, .site = warp.full_site(details.site)};
    shade_results(details, warp, lanes, UnsetBits::whole(intern_origin(origin)));
  }
  return details.semantics->run[static_cast<size_t>(warp.block().launch().options.simd)](op, warp);
}

}  // namespace warpgrind::cpu
