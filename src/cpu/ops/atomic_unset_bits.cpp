#include "cpu/ops/atomic_unset_bits.h"

namespace warpgrind::cpu {
namespace {

// All bits of each part of `part_bytes` in which `bits` has any.
uint64_t widened(uint64_t bits, uint32_t part_bytes) {
  uint64_t whole = 0;
  for (uint64_t part = low_bytes(part_bytes); part != 0; part <<= 8 * part_bytes)
    whole |= (bits & part) != 0 ? part : 0;
  return whole;
}

uint64_t may_be_one(const Datum& datum) { return datum.value | datum.unset.bits; }
uint64_t may_be_zero(const Datum& datum) { return ~datum.value | datum.unset.bits; }

class Outcome {
 public:
  Outcome(const AtomicInputs& inputs, const OpDetails& details)
      : x_(inputs), details_(details), word_(low_bytes(inputs.size)) {
    any_ |= x_.b.unset;
    any_ |= x_.c.unset;
    any_.bits &= word_;
  }

  AtomicOutcome computed(uint64_t bits, uint64_t touched) const {
    return {{bits & word_, any_ ? computed_from(any_.origin, details_.site) : poison}, touched};
  }

  AtomicOutcome whole() const { return computed(any_ ? word_ : 0, word_); }

  // A carry is unknown where the least and the greatest sum that the operands allow differ.
  AtomicOutcome sum() const {
    const uint64_t least = (x_.old.value & ~x_.old.unset.bits) + (x_.b.value & ~x_.b.unset.bits);
    const uint64_t greatest = may_be_one(x_.old) + may_be_one(x_.b);
    return computed(any_.bits | (least ^ greatest), widened(may_be_one(x_.b) | (greatest ^ may_be_one(x_.old)), 1));
  }

  // Adding zero to the other half is how code adds to one `half` quickly.
  AtomicOutcome sum_of_halves() const {
    constexpr uint64_t magnitudes = 0x7FFF'7FFF;
    return computed(widened(any_.bits, 2), x_.size == 2 ? word_ : widened(may_be_one(x_.b) & magnitudes, 2));
  }

  AtomicOutcome exclusive_or() const { return computed(any_.bits, widened(may_be_one(x_.b), 1)); }

  // A kernel that both sets and clears bits leaves those above its last one unset on purpose.
  AtomicOutcome forced(uint64_t bits, const Program& program) const {
    AtomicOutcome outcome = computed(any_.bits & bits, word_);
    const uint64_t left = outcome.unset.bits;
    const bool is_slack = program.sets_bits && program.clears_bits && left != word_ && ((left | -left) & word_) == left;
    if (left != 0 && is_slack && !x_.b.unset && any_.origin != poison) {
      Origin moved = origin_of(any_.origin);
      moved.computed_at = nullptr;
      outcome.unset.origin = intern_origin(moved);
    }
    if (details_.memory.enclosing_word != 0) outcome.touched = widened(left ^ x_.old.unset.bits, 1);
    return outcome;
  }

  AtomicOutcome swap() const {
    const uint64_t unknown = (x_.old.unset.bits | x_.b.unset.bits) & word_;
    const uint64_t different = (x_.old.value ^ x_.b.value) & word_;
    // A struct's padding is unset in the old, the expected and the new value alike, and is merely moved.
    const uint64_t padding = x_.c.unset.bits & word_;
    const bool is_padding = padding != word_ && (unknown & ~padding) == 0;
    if ((different & ~unknown) == 0 && !is_padding && unknown != 0 && !details_.compares_with_itself) return whole();
    if (different != 0) return {};
    if (details_.memory.enclosing_word == 0) return {x_.c.unset, word_};
    return {x_.c.unset, widened((x_.c.value ^ x_.old.value) | (x_.c.unset.bits ^ x_.old.unset.bits), 1)};
  }

 private:
  const AtomicInputs& x_;
  const OpDetails& details_;
  uint64_t word_;
  UnsetBits any_ = x_.old.unset;
};

}  // namespace

AtomicOutcome unset_bits_after(AtomicRule rule, const AtomicInputs& inputs, const OpDetails& details,
                               const Program& program) {
  const Outcome outcome(inputs, details);
  switch (rule) {
    case AtomicRule::add: return outcome.sum();
    case AtomicRule::add_halves: return outcome.sum_of_halves();
    case AtomicRule::bit_and: return outcome.forced(may_be_one(inputs.old) & may_be_one(inputs.b), program);
    case AtomicRule::bit_or: return outcome.forced(may_be_zero(inputs.old) & may_be_zero(inputs.b), program);
    case AtomicRule::bit_xor: return outcome.exclusive_or();
    case AtomicRule::exchange: return {inputs.b.unset, ~uint64_t{0}};
    case AtomicRule::compare_and_swap: return outcome.swap();
    default: return outcome.whole();
  }
}

}  // namespace warpgrind::cpu
