#include "cpu/ops/reduction.h"

#include <atomic>
#include <bit>

#include "cpu/isa/float_values.h"

namespace warpgrind::cpu {
namespace {

using enum ptx::Type;

template <class Number>
Number combined(Reduction reduction, Number old, Number operand) {
  if (reduction == Reduction::add) return old + operand;
  if constexpr (std::is_floating_point_v<Number>) {
    return reduction == Reduction::min ? isa::extreme<false>({}, old, operand) : isa::extreme<true>({}, old, operand);
  } else {
    switch (reduction) {
      case Reduction::min: return std::min(old, operand);
      case Reduction::max: return std::max(old, operand);
      case Reduction::increment: return old >= operand ? 0 : old + 1;
      case Reduction::decrement: return old == 0 || old > operand ? operand : old - 1;
      case Reduction::bit_and: return old & operand;
      case Reduction::bit_or: return old | operand;
      default: return old ^ operand;
    }
  }
}

template <class Format>
uint64_t combined_halves(Reduction reduction, uint16_t old, uint16_t operand) {
  const double a = Format{old}.value();
  const double b = Format{operand}.value();
  return Format::rounded(reduction == Reduction::add ? sum_for_narrowing(a, b) : combined(reduction, a, b)).bits;
}

uint64_t combined_bits(Reduction reduction, ptx::Type type, uint64_t old, uint64_t operand) {
  const auto single = [](uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); };
  switch (type) {
    case f16: return combined_halves<Half>(reduction, old, operand);
    case bf16: return combined_halves<BFloat>(reduction, old, operand);
    case f32: return std::bit_cast<uint32_t>(combined(reduction, single(old), single(operand)));
    case f64:
      return std::bit_cast<uint64_t>(combined(reduction, std::bit_cast<double>(old), std::bit_cast<double>(operand)));
    default: break;
  }
  const uint32_t size = ptx::size_of(type);
  if (!ptx::is_signed(type) || reduction == Reduction::add) return combined(reduction, old, operand & low_bytes(size));
  return combined<int64_t>(reduction, sign_extend(old, size), sign_extend(operand, size));
}

template <class Word>
void update(std::byte* at, Reduction reduction, ptx::Type type, uint64_t operand) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(at));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, static_cast<Word>(combined_bits(reduction, type, old, operand)))) {
  }
}

}  // namespace

Reduction take_reduction(Modifiers& modifiers) {
  modifiers.take("noftz");
  return static_cast<Reduction>(modifiers.take_one({"add", "min", "max", "inc", "dec", "and", "or", "xor"}) + 1);
}

void reduce_into(const Warp& warp, const Site* site, const Target& target, uint64_t offset, Reduction reduction,
                 ptx::Type type, Datum operand) {
  const uint32_t size = ptx::size_of(type);
  UnsetBits unset = target.read(warp, site, offset, size, 0).unset;
  if (unset |= operand.unset)
    target.write_unset_bits(offset, size, UnsetBits::whole(computed_from(unset.origin, site)));
  constexpr std::array by_size = {update<uint8_t>, update<uint16_t>, update<uint32_t>, update<uint64_t>};
  by_size[std::countr_zero(size)](target.data + offset, reduction, type, operand.value);
}

}  // namespace warpgrind::cpu
