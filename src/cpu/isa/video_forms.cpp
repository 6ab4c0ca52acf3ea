// PTX ISA, "Video Instructions". The types and the operands' selectors arrive in `Modifiers`.
// The scalar ones follow the manual. A GPU departs from it under `.sat`, `.min`, `.max` and `vmad`'s shifts, where a
// value is negative or overflows; that is not imitated.
#include <algorithm>
#include <cstdlib>

#include "cpu/isa/comparing.h"
#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

using Operation = int64_t (*)(const Modifiers&, int64_t, int64_t);

int64_t plus(const Modifiers& /*m*/, int64_t a, int64_t b) { return a + b; }
int64_t minus(const Modifiers& /*m*/, int64_t a, int64_t b) { return a - b; }
int64_t distance(const Modifiers& /*m*/, int64_t a, int64_t b) { return std::abs(a - b); }
int64_t smaller(const Modifiers& /*m*/, int64_t a, int64_t b) { return std::min(a, b); }
int64_t larger(const Modifiers& /*m*/, int64_t a, int64_t b) { return std::max(a, b); }
int64_t average(const Modifiers& /*m*/, int64_t a, int64_t b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }
int64_t compare(const Modifiers& m, int64_t a, int64_t b) { return holds(m, a, b) ? 1 : 0; }

int64_t shift_count(const Modifiers& m, int64_t b) { return m.clamp ? std::min<int64_t>(b, 32) : b % 32; }
int64_t shift_right(const Modifiers& m, int64_t a, int64_t b) { return a >> shift_count(m, b); }
// The intermediate value has 34 bits.
int64_t shift_left(const Modifiers& m, int64_t a, int64_t b) { return (a << shift_count(m, b) << 30) >> 30; }

uint32_t bits_of(Part part) { return part == Part::unselected ? 32 : 8 * static_cast<uint32_t>(part); }

int64_t field(uint64_t value, uint32_t index, uint32_t bits, bool is_signed) {
  const uint64_t at_top = value >> (index * bits % 64) << (64 - bits);
  return is_signed ? static_cast<int64_t>(at_top) >> (64 - bits) : static_cast<int64_t>(at_top >> (64 - bits));
}

uint32_t with_field(uint32_t into, uint32_t index, uint32_t bits, int64_t value) {
  const uint64_t mask = ((uint64_t{1} << bits) - 1) << (index * bits);
  return (into & ~mask) | ((value << (index * bits)) & mask);
}

int64_t clamped(int64_t value, uint32_t bits, bool is_signed) {
  const int64_t lowest = is_signed ? -(int64_t{1} << (bits - 1)) : 0;
  return std::clamp(value, lowest, lowest + (int64_t{1} << bits) - 1);
}

struct Signs {
  bool d;
  bool a;
  bool b;
};

// A comparison names no type for its result, which is unsigned.
Signs signs_of(const Modifiers& m) {
  if (m.outcomes != 0) return {false, m.is_signed(0), m.is_signed(1)};
  return {m.is_signed(0), m.is_signed(1), m.is_signed(2)};
}

int64_t selected_a(const Modifiers& m, uint32_t a) { return field(a, m.a_digits, bits_of(m.a_part), signs_of(m).a); }
int64_t selected_b(const Modifiers& m, uint32_t b) { return field(b, m.b_digits, bits_of(m.b_part), signs_of(m).b); }

uint32_t on_one_part(Operation operation, const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) {
  const bool is_signed = signs_of(m).d;
  int64_t value = operation(m, selected_a(m, a), selected_b(m, b));
  if (m.sat) value = clamped(value, bits_of(m.d_part), is_signed);
  // Measured: `.h1` takes the result's upper half, where the manual moves its lower half up.
  if (m.d_part == Part::half && m.d_mask == 2) value >>= 16;
  const int64_t other = field(c, 0, 32, is_signed);
  switch (m.combine) {
    case Combine::add: return value + other;
    case Combine::min: return std::min(value, other);
    case Combine::max: return std::max(value, other);
    default: return with_field(c, m.d_mask == 0 ? 0 : std::countr_zero<uint32_t>(m.d_mask), bits_of(m.d_part), value);
  }
}

uint32_t on_each_part(Operation operation, uint32_t count, const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) {
  const uint32_t bits = 32 / count;
  const uint64_t both = (uint64_t{b} << 32) | a;
  const Signs signs = signs_of(m);
  for (uint32_t i = 0; i < count; ++i) {
    if (m.d_part != Part::unselected && ((m.d_mask >> i) & 1) == 0) continue;
    const uint32_t from_a = m.a_part == Part::unselected ? i : (m.a_digits >> (3 * i)) & 7;
    const uint32_t from_b = m.b_part == Part::unselected ? count + i : (m.b_digits >> (3 * i)) & 7;
    int64_t value = operation(m, field(both, from_a, bits, signs.a), field(both, from_b, bits, signs.b));
    if (m.sat) value = clamped(value, bits, signs.d);
    c = m.combine == Combine::add ? c + value : with_field(c, i, bits, value);
  }
  return c;
}

uint32_t multiply_add(const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) {
  const bool negative_product = m.is_negated(0) != m.is_negated(1);
  const bool is_signed = signs_of(m).a || signs_of(m).b || negative_product || m.is_negated(2);
  const Int128 product = Int128{selected_a(m, a)} * selected_b(m, b);
  const int64_t addend = field(c, 0, 32, is_signed);
  Int128 value = (negative_product ? -product : product) + (m.is_negated(2) ? -addend : addend) + m.plus_one;
  value >>= (7 * m.shift_7) + (15 * m.shift_15);
  if (!m.sat) return static_cast<uint32_t>(value);
  return is_signed ? saturate<int32_t>(value) : saturate<uint32_t>(value);
}

template <Operation Compute>
constexpr Form binary(std::string_view syntax) {
  return scalar<b32>(syntax,
                     [](const Modifiers& m, uint32_t a, uint32_t b) { return on_one_part(Compute, m, a, b, 0); });
}

// With a third input, which `.op2` combines with the result, or into which the result is merged.
template <Operation Compute>
constexpr Form ternary(std::string_view syntax) {
  return scalar<b32>(
      syntax, [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) { return on_one_part(Compute, m, a, b, c); });
}

template <Operation Compute, uint32_t Count>
constexpr Form packed(std::string_view syntax) {
  return scalar<b32>(syntax, [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) {
    return on_each_part(Compute, Count, m, a, b, c);
  });
}

constexpr std::array forms = {
    binary<plus>("vadd.int.int.int{.sat}"),
    binary<minus>("vsub.int.int.int{.sat}"),
    binary<distance>("vabsdiff.int.int.int{.sat}"),
    binary<smaller>("vmin.int.int.int{.sat}"),
    binary<larger>("vmax.int.int.int{.sat}"),
    binary<shift_left>("vshl.int.int.u32{.sat}(.clamp|.wrap)"),
    binary<shift_right>("vshr.int.int.u32{.sat}(.clamp|.wrap)"),
    binary<compare>("vset.int.int.cmp"),
    ternary<plus>("vadd.int.int.int{.sat}{.op2}"),
    ternary<minus>("vsub.int.int.int{.sat}{.op2}"),
    ternary<distance>("vabsdiff.int.int.int{.sat}{.op2}"),
    ternary<smaller>("vmin.int.int.int{.sat}{.op2}"),
    ternary<larger>("vmax.int.int.int{.sat}{.op2}"),
    ternary<shift_left>("vshl.int.int.u32{.sat}(.clamp|.wrap){.op2}"),
    ternary<shift_right>("vshr.int.int.u32{.sat}(.clamp|.wrap){.op2}"),
    ternary<compare>("vset.int.int.cmp{.op2}"),
    scalar<b32>("vmad.int.int.int{.po}{.sat}{.shr7|.shr15}",
                [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) { return multiply_add(m, a, b, c); }),

    packed<plus, 2>("vadd2.int.int.int{.sat|.add}"),
    packed<minus, 2>("vsub2.int.int.int{.sat|.add}"),
    packed<average, 2>("vavrg2.int.int.int{.sat|.add}"),
    packed<distance, 2>("vabsdiff2.int.int.int{.sat|.add}"),
    packed<smaller, 2>("vmin2.int.int.int{.sat|.add}"),
    packed<larger, 2>("vmax2.int.int.int{.sat|.add}"),
    packed<compare, 2>("vset2.int.int.cmp{.add}"),
    packed<plus, 4>("vadd4.int.int.int{.sat|.add}"),
    packed<minus, 4>("vsub4.int.int.int{.sat|.add}"),
    packed<average, 4>("vavrg4.int.int.int{.sat|.add}"),
    packed<distance, 4>("vabsdiff4.int.int.int{.sat|.add}"),
    packed<smaller, 4>("vmin4.int.int.int{.sat|.add}"),
    packed<larger, 4>("vmax4.int.int.int{.sat|.add}"),
    packed<compare, 4>("vset4.int.int.cmp{.add}"),
};

}  // namespace

std::span<const Form> video_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
