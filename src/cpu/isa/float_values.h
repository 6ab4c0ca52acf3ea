// What the modifiers of floating-point instructions do to inputs and results.
#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include "cpu/isa/lane_values.h"
#include "cpu/isa/modifiers.h"

namespace warpgrind::cpu::isa {

// Measured: every NaN that single-precision arithmetic produces is this one, where x86 keeps an input's payload.
inline constexpr float canonical_nan = std::bit_cast<float>(0x7fffffff);

inline float flushed(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<float>((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
}

// The value that an input stands for, after `.ftz`.
inline float input(const Modifiers& modifiers, float value) { return modifiers.ftz ? flushed(value) : value; }
template <int ExponentBits>
float input(const Modifiers& modifiers, SmallFloat<ExponentBits> value) {
  return (modifiers.ftz ? value.flushed() : value).value();
}
template <class T>
T input(const Modifiers& /*modifiers*/, T value) {
  return value;
}

// `.sat`: NaN and -0 give +0.
template <class T>
T saturated(T value) {
  const T at_most_one = value > 1 ? 1 : value;
  return value > 0 ? at_most_one : 0;
}

inline float result(const Modifiers& modifiers, float value) {
  value = input(modifiers, value);
  if (modifiers.sat) return saturated(value);
  return std::isnan(value) ? canonical_nan : value;
}
inline double result(const Modifiers& modifiers, double value) { return modifiers.sat ? saturated(value) : value; }

// Rounds to a 16-bit format, with `.sat`, `.relu` and `.satfinite`.
template <class Format>
Format narrowed(const Modifiers& modifiers, double value) {
  if (modifiers.sat) value = saturated(value);
  if (modifiers.relu && value <= 0) value = 0;
  Format rounded = Format::rounded(value, modifiers.rounding);
  if (modifiers.satfinite && (rounded.bits & ~Format::sign_bit) == Format::infinity) --rounded.bits;
  return rounded;
}

// PTX ISA, "Alternate Floating-Point Data Formats". The first has no infinity, and uses its last exponent for numbers.
inline float value_of_e4m3(uint8_t bits) {
  const auto half = static_cast<uint16_t>(((bits & 0x80) << 8) | ((bits & 0x7f) << 7));
  return (bits & 0x7f) == 0x7f ? canonical_nan : Half{half}.value() * 256;
}
inline float value_of_e5m2(uint8_t bits) { return Half{static_cast<uint16_t>(bits << 8)}.value(); }

// `min` and `max`: -0 is less than +0, and a NaN gives way to a number unless `.NaN` is given.
template <bool Largest, class T>
T extreme(const Modifiers& modifiers, T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const auto a_bits = std::bit_cast<Bits>(a);
  const auto b_bits = std::bit_cast<Bits>(b);
  const T of_equals = std::bit_cast<T>(Largest ? a_bits & b_bits : a_bits | b_bits);
  const T of_numbers = (Largest ? a > b : a < b) ? a : b;
  const T unless_b_is_nan = a == b ? of_equals : of_numbers;
  if (modifiers.nan) return std::isunordered(a, b) ? std::numeric_limits<T>::quiet_NaN() : unless_b_is_nan;
  return std::isnan(b) ? a : unless_b_is_nan;
}

}  // namespace warpgrind::cpu::isa
