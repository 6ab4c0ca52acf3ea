// PTX ISA, "Logic and Shift Instructions", the bit fields and counts of "Integer Arithmetic Instructions", and `prmt`.
#include <algorithm>

#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

using enum ShadowRule;

// An oversized count is clamped, where C++ leaves it undefined.
template <class T>
T shift_left(T a, uint32_t count) {
  const T shifted = static_cast<Wrapping<T>>(a) << (count % width<T>);
  return count < width<T> ? shifted : 0;
}

template <class T>
T shift_right(T a, uint32_t count) {
  const T shifted = a >> (count < width<T> ? count : width<T> - 1);
  return count < width<T> || std::is_signed_v<T> ? shifted : 0;
}

template <class T>
T low_bits(uint32_t count) {
  return ~shift_left<T>(~T{0}, count);
}

uint32_t limited(const Modifiers& modifiers, uint32_t count) {
  return std::min(count & (modifiers.clamp ? ~0U : 31U), 32U);
}

// The 32 bits of high:low from bit `position` on, which is at most 32.
uint32_t funnel(uint32_t low, uint32_t high, uint32_t position) {
  // Each shift is made in two steps, as the whole may be by 32.
  const uint32_t rest = 32 - position;
  return (low >> (position / 2) >> (position - (position / 2))) | (high << (rest / 2) << (rest - (rest / 2)));
}

uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row) {
    const auto literal = [row](uint32_t value, uint32_t bit) { return (row & bit) != 0 ? value : ~value; };
    result |= literal(a, 4) & literal(b, 2) & literal(c, 1) & (0 - ((table >> row) & 1));
  }
  return result;
}

template <class T>
T reversed(T a) {
  uint64_t bits = __builtin_bswap64(a);
  bits = ((bits & 0x0f0f0f0f0f0f0f0f) << 4) | ((bits >> 4) & 0x0f0f0f0f0f0f0f0f);
  bits = ((bits & 0x3333333333333333) << 2) | ((bits >> 2) & 0x3333333333333333);
  bits = ((bits & 0x5555555555555555) << 1) | ((bits >> 1) & 0x5555555555555555);
  return bits >> (64 - width<T>);
}

// The position of the highest bit that differs from the sign; all ones where there is none.
template <class T>
uint32_t highest_bit(T a) {
  return std::bit_width(static_cast<Unsigned<T>>(std::cmp_less(a, 0) ? ~a : a)) - 1;
}

// The position of the nth set bit from `base` on, going down for a negative `n`.
uint32_t nth_set_bit(uint32_t mask, uint32_t base, int32_t n) {
  constexpr uint32_t none = ~0U;
  if (n == 0) return (shift_right(mask, base) & 1) != 0 ? base : none;
  if (n == std::numeric_limits<int32_t>::min()) return 0;  // Measured.
  const int32_t step = n > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += step) {
    if (((mask >> position) & 1) != 0) n -= step;
    if (n == 0) return position;
  }
  return none;
}

// Measured: only the 32-bit forms take the low byte of a position or length, as the manual says of all.
template <class T>
uint32_t field_bound(uint32_t value) {
  return sizeof(T) == 4 ? value & 0xff : value;
}

template <class T>
T extract_field(T a, uint32_t position, uint32_t length) {
  const T shifted = shift_right(a, position);
  const uint32_t unused = width<T> - std::min(length, width<T>);
  return shift_right(shift_left(shifted, unused), unused);
}

template <class T>
T insert_field(T field, T into, uint32_t position, uint32_t length) {
  const T mask = shift_left(low_bits<T>(length), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

// Each nibble of `selectors` picks a byte of b:a, or with its top bit that byte's sign.
uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> (4 * i);
    const uint32_t byte = (((selector & 4) != 0 ? b : a) >> (8 * (selector & 3))) & 0xff;
    const uint32_t sign = (byte >> 7) * 0xff;
    result |= ((selector & 8) != 0 ? sign : byte) << (8 * i);
  }
  return result;
}

// A mode is four sets of selectors, of which `c` picks one.
template <uint32_t... Selectors>
constexpr Form permute_mode(std::string_view syntax) {
  return scalar<b32>(syntax,
                     [](uint32_t a, uint32_t b, uint32_t c) { return permute(a, b, std::array{Selectors...}[c % 4]); })
      .moving(2);
}

constexpr std::array forms = {
    lanewise<pred, b16, b32, b64>("and.type", []<class T>(T a, T b) -> T { return a & b; }).with(bit_and),
    lanewise<pred, b16, b32, b64>("or.type", []<class T>(T a, T b) -> T { return a | b; }).with(bit_or),
    lanewise<pred, b16, b32, b64>("xor.type", []<class T>(T a, T b) -> T { return a ^ b; }).with(bitwise),
    lanewise<b16, b32, b64>("not.type", []<class T>(T a) -> T { return ~a; }).with(bitwise),
    lanewise<pred>("not.type", [](bool a) { return !a; }).with(bitwise),
    scalar<b16, b32, b64>("cnot.type", []<class T>(T a) -> T { return a == 0; }),
    lanewise<b32>("lop3.type",
                  [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) { return look_up(a, b, c, table); })
        .with(bitwise),

    lanewise<b16, b32, b64>("shl.type", []<class T>(T a, uint32_t count) { return shift_left(a, count); }).moving(1),
    lanewise<b16, b32, b64, u16, u32, u64, s16, s32, s64>(
        "shr.type", []<class T>(T a, uint32_t count) { return shift_right(a, count); })
        .moving(1),
    lanewise<b32>("shf.l(.clamp|.wrap).type",
                  [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t count) -> uint32_t {
                    return funnel(a, b, 32 - limited(m, count));
                  })
        .moving(2),
    lanewise<b32>("shf.r(.clamp|.wrap).type",
                  [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t count) -> uint32_t {
                    return funnel(a, b, limited(m, count));
                  })
        .moving(2),

    lanewise<b32, b64>("popc.type", []<class T>(T a) -> uint32_t { return std::popcount(a); }),
    lanewise<b32, b64>("clz.type", []<class T>(T a) -> uint32_t { return std::countl_zero(a); }),
    scalar<b32, b64>("brev.type", []<class T>(T a) { return reversed(a); }).moving(1),
    scalar<u32, u64, s32, s64>("bfind.type", []<class T>(T a) { return highest_bit(a); }),
    scalar<u32, u64, s32, s64>("bfind.shiftamt.type",
                               []<class T>(T a) {
                                 const uint32_t position = highest_bit(a);
                                 return position == ~0U ? position : width<T> - 1 - position;
                               }),
    scalar<b32>("fns.type", [](uint32_t mask, uint32_t base, int32_t n) { return nth_set_bit(mask, base, n); }),

    lanewise<u32, u64, s32, s64>("bfe.type",
                                 []<class T>(T a, uint32_t position, uint32_t length) {
                                   return extract_field(a, field_bound<T>(position), field_bound<T>(length));
                                 })
        .moving(1),
    lanewise<b32, b64>("bfi.type",
                       []<class T>(T field, T into, uint32_t position, uint32_t length) {
                         return insert_field(field, into, field_bound<T>(position), field_bound<T>(length));
                       })
        .moving(2),
    scalar<u32, s32>(
        "szext(.clamp|.wrap).type",
        []<class T>(const Modifiers& m, T a, uint32_t length) { return extract_field(a, 0, limited(m, length)); })
        .moving(1),
    scalar<b32>("bmsk(.clamp|.wrap).type",
                [](const Modifiers& m, uint32_t position, uint32_t length) {
                  return shift_left(low_bits<uint32_t>(limited(m, length)), limited(m, position));
                }),

    lanewise<b32>("prmt.type", [](uint32_t a, uint32_t b, uint32_t c) { return permute(a, b, c); }).moving(2),
    permute_mode<0x3210, 0x4321, 0x5432, 0x6543>("prmt.type.f4e"),
    permute_mode<0x5670, 0x6701, 0x7012, 0x0123>("prmt.type.b4e"),
    permute_mode<0x0000, 0x1111, 0x2222, 0x3333>("prmt.type.rc8"),
    permute_mode<0x3210, 0x3211, 0x3222, 0x3333>("prmt.type.ecl"),
    permute_mode<0x0000, 0x1110, 0x2210, 0x3210>("prmt.type.ecr"),
    permute_mode<0x1010, 0x3232, 0x1010, 0x3232>("prmt.type.rc16"),
};

}  // namespace

std::span<const Form> bit_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
