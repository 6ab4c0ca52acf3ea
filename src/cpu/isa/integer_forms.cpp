// PTX ISA, "Integer Arithmetic Instructions" and "Extended-Precision Integer Arithmetic Instructions".
#include <algorithm>

#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

using enum ShadowRule;

template <class Function>
constexpr Form any_integer(std::string_view syntax, Function compute) {
  return lanewise<u16, u32, u64, s16, s32, s64>(syntax, compute);
}

template <class Function>
constexpr Form carrying(std::string_view syntax, Function compute) {
  return scalar<u32, s32, u64, s64>(syntax, compute);
}

template <class T>
T sum(T a, T b) {
  return static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b);
}

template <class T>
T difference(T a, T b) {
  return static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b);
}

template <class T>
T low_product(T a, T b) {
  return static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b);
}

template <class T>
Wide<T> wide_product(T a, T b) {
  return static_cast<Wide<T>>(a) * static_cast<Wide<T>>(b);
}

// Measured: a zero divisor gives all ones, as quotient and as remainder.
template <class T>
T quotient(T a, T b) {
  const bool minus_one = std::is_signed_v<T> && b == static_cast<T>(-1);
  const T divisor = b == 0 || minus_one ? 1 : b;
  // A double holds the quotient of 32-bit values closely enough to truncate right, and its division vectorises.
  const T plain = sizeof(T) < 8 ? static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor)) : a / divisor;
  if (b == 0) return static_cast<T>(-1);
  return minus_one ? difference<T>(0, a) : plain;
}

template <class T>
T remainder(T a, T b) {
  const T rest = difference(a, low_product(quotient(a, b), b));
  return b == 0 ? static_cast<T>(-1) : rest;
}

// The 48-bit product of the low 24 bits.
template <class T>
int64_t product_24(T a, T b) {
  const auto low_24 = [](T value) -> int64_t { return static_cast<T>(static_cast<uint32_t>(value) << 8) >> 8; };
  return low_24(a) * low_24(b);
}

// Adds the products of `Count` parts of `a` with as many bytes of `b`.
template <uint32_t Count>
uint32_t dot_product(const Modifiers& modifiers, uint32_t a, uint32_t b, uint32_t total) {
  const auto part = [](uint32_t value, uint32_t index, uint32_t bits, bool is_signed) -> uint32_t {
    const uint32_t sign_bit = static_cast<uint32_t>(is_signed) << (bits - 1);
    return (((value >> (index * bits)) & ((1U << bits) - 1)) ^ sign_bit) - sign_bit;
  };
  for (uint32_t i = 0; i < Count; ++i) {
    total += part(a, i, 32 / Count, modifiers.is_signed(0)) * part(b, i, 8, modifiers.is_signed(1));
  }
  return total;
}

template <class T>
std::pair<T, Carry> add_carrying(T a, T b, Carry carry) {
  const UInt128 total =
      UInt128{static_cast<Unsigned<T>>(a)} + static_cast<Unsigned<T>>(b) + static_cast<uint8_t>(carry);
  return {static_cast<T>(total), static_cast<Carry>(total >> width<T>)};
}

// Measured: subtraction adds the complement, so the flag is set where there is no borrow. Only a chain that mixes
// additions with subtractions can tell.
template <class T>
std::pair<T, Carry> subtract_carrying(T a, T b, Carry carry) {
  return add_carrying<T>(a, ~b, carry);
}

// `.u16x2` and `.s16x2`
template <class Element, auto compute>
constexpr Form on_pairs(std::string_view syntax) {
  return scalar<b32>(syntax, [](const Modifiers& m, uint32_t a, uint32_t b) -> uint32_t {
    const auto part = [&](int shift) -> uint16_t {
      const int value = compute(static_cast<Element>(a >> shift), static_cast<Element>(b >> shift));
      return m.relu ? std::max(value, 0) : value;
    };
    return (uint32_t{part(16)} << 16) | part(0);
  });
}
constexpr auto smaller = [](int a, int b) { return std::min(a, b); };
constexpr auto larger = [](int a, int b) { return std::max(a, b); };

constexpr std::array forms = {
    any_integer("add.type", []<class T>(T a, T b) { return sum(a, b); }).with(upward),
    any_integer("sub.type", []<class T>(T a, T b) { return difference(a, b); }).with(upward),
    scalar<s32>("add.sat.type", [](int32_t a, int32_t b) { return saturate<int32_t>(int64_t{a} + b); }),
    scalar<s32>("sub.sat.type", [](int32_t a, int32_t b) { return saturate<int32_t>(int64_t{a} - b); }),

    any_integer("mul.lo.type", []<class T>(T a, T b) { return low_product(a, b); }).with(product),
    any_integer("mul.hi.type", []<class T>(T a, T b) { return high_product(a, b); }),
    lanewise<u16, u32, s16, s32>("mul.wide.type", []<class T>(T a, T b) { return wide_product(a, b); }).with(product),
    any_integer("mad.lo.type", []<class T>(T a, T b, T c) { return sum(low_product(a, b), c); }).with(product),
    scalar<u16, u32, u64, s16, s32, s64>("mad.hi.type",
                                         []<class T>(T a, T b, T c) { return sum(high_product(a, b), c); }),
    scalar<s32>("mad.hi.sat.type",
                [](int32_t a, int32_t b, int32_t c) { return saturate<int32_t>(int64_t{high_product(a, b)} + c); }),
    lanewise<u16, u32, s16, s32>("mad.wide.type",
                                 []<class T>(T a, T b, Wide<T> c) { return sum(wide_product(a, b), c); })
        .with(product),

    lanewise<u32, s32>("mul24.lo.type", []<class T>(T a, T b) -> T { return product_24(a, b); }).with(product),
    scalar<u32, s32>("mul24.hi.type", []<class T>(T a, T b) -> T { return product_24(a, b) >> 16; }),
    scalar<u32, s32>("mad24.lo.type", []<class T>(T a, T b, T c) -> T { return product_24(a, b) + c; }).with(product),
    scalar<u32, s32>("mad24.hi.type", []<class T>(T a, T b, T c) -> T { return (product_24(a, b) >> 16) + c; }),
    scalar<s32>("mad24.hi.sat.type",
                [](int32_t a, int32_t b, int32_t c) { return saturate<int32_t>((product_24(a, b) >> 16) + c); }),

    lanewise<u32, s32>("div.type", []<class T>(T a, T b) { return quotient(a, b); }).with(divide),
    scalar<u16, u64, s16, s64>("div.type", []<class T>(T a, T b) { return quotient(a, b); }).with(divide),
    lanewise<u32, s32>("rem.type", []<class T>(T a, T b) { return remainder(a, b); }).with(divide),
    scalar<u16, u64, s16, s64>("rem.type", []<class T>(T a, T b) { return remainder(a, b); }).with(divide),

    lanewise<s16, s32, s64>("neg.type", []<class T>(T a) { return difference<T>(0, a); }).with(upward),
    lanewise<s16, s32, s64>("abs.type", []<class T>(T a) { return a < 0 ? difference<T>(0, a) : a; }),
    any_integer("min.type", []<class T>(T a, T b) { return a < b ? a : b; }),
    any_integer("max.type", []<class T>(T a, T b) { return a < b ? b : a; }),
    scalar<u16, u32, u64, s16, s32, s64>(
        "sad.type", []<class T>(T a, T b, T c) { return sum(c, a < b ? difference(b, a) : difference(a, b)); }),

    lanewise<b32>("dp4a.int.int",
                  [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) { return dot_product<4>(m, a, b, c); }),
    scalar<b32>("dp2a.lo.int.int",
                [](const Modifiers& m, uint32_t a, uint32_t b, uint32_t c) { return dot_product<2>(m, a, b, c); }),
    scalar<b32>("dp2a.hi.int.int", [](const Modifiers& m, uint32_t a, uint32_t b,
                                      uint32_t c) { return dot_product<2>(m, a, b >> 16, c); }),

    on_pairs<uint16_t, std::plus<int>{}>("add(.u16x2|.s16x2)"),
    on_pairs<uint16_t, smaller>("min.u16x2"),
    on_pairs<uint16_t, larger>("max.u16x2"),
    on_pairs<int16_t, smaller>("min{.relu}.s16x2"),
    on_pairs<int16_t, larger>("max{.relu}.s16x2"),
    scalar<s32>("min.relu.type", [](int32_t a, int32_t b) { return std::max(std::min(a, b), 0); }),
    scalar<s32>("max.relu.type", [](int32_t a, int32_t b) { return std::max({a, b, 0}); }),
    carrying("add.cc.type", []<class T>(T a, T b) { return add_carrying(a, b, Carry{0}); }),
    carrying("addc.type", []<class T>(T a, T b, Carry carry) { return add_carrying(a, b, carry).first; }),
    carrying("addc.cc.type", []<class T>(T a, T b, Carry carry) { return add_carrying(a, b, carry); }),
    carrying("sub.cc.type", []<class T>(T a, T b) { return subtract_carrying(a, b, Carry{1}); }),
    carrying("subc.type", []<class T>(T a, T b, Carry carry) { return subtract_carrying(a, b, carry).first; }),
    carrying("subc.cc.type", []<class T>(T a, T b, Carry carry) { return subtract_carrying(a, b, carry); }),
    carrying("mad.lo.cc.type", []<class T>(T a, T b, T c) { return add_carrying(low_product(a, b), c, Carry{0}); }),
    carrying("mad.hi.cc.type", []<class T>(T a, T b, T c) { return add_carrying(high_product(a, b), c, Carry{0}); }),
    carrying("madc.lo.type",
             []<class T>(T a, T b, T c, Carry carry) { return add_carrying(low_product(a, b), c, carry).first; }),
    carrying("madc.hi.type",
             []<class T>(T a, T b, T c, Carry carry) { return add_carrying(high_product(a, b), c, carry).first; }),
    carrying("madc.lo.cc.type",
             []<class T>(T a, T b, T c, Carry carry) { return add_carrying(low_product(a, b), c, carry); }),
    carrying("madc.hi.cc.type",
             []<class T>(T a, T b, T c, Carry carry) { return add_carrying(high_product(a, b), c, carry); }),
};

}  // namespace

std::span<const Form> integer_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
