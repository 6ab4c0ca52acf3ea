#include "support/small_float.h"

#include <algorithm>
#include <cmath>

namespace warpgrind {
namespace {

template <class Format>
uint16_t add(uint16_t a, uint16_t b) {
  return Format::rounded(sum_for_narrowing(Format{a}.value(), Format{b}.value())).bits;
}

}  // namespace

uint32_t round_to_format(double value, int exponent_bits, int fraction_bits, Rounding rounding) {
  const uint32_t sign_bit = 1U << (exponent_bits + fraction_bits);
  if (std::isnan(value)) return sign_bit - 1;
  const bool negative = std::signbit(value);
  const uint32_t sign = negative ? sign_bit : 0;
  const uint32_t infinity = ((1U << exponent_bits) - 1) << fraction_bits;
  if (std::isinf(value)) return sign | infinity;
  if (value == 0) return sign;

  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | (uint64_t{1} << 52);
  const int exponent = static_cast<int>((bits >> 52) & 0x7ff) - 1023 + (1 << (exponent_bits - 1)) - 1;
  const int dropped_bits = std::min(52 - fraction_bits + std::max(1 - exponent, 0), 63);
  const uint64_t dropped = significand & ((uint64_t{1} << dropped_bits) - 1);
  // The leading bit of a normal significand adds the missing one to the exponent, as does a carry from rounding.
  uint64_t magnitude =
      (static_cast<uint64_t>(std::max(exponent - 1, 0)) << fraction_bits) + (significand >> dropped_bits);

  const bool outwards = rounding == (negative ? Rounding::down : Rounding::up);
  if (rounding == Rounding::nearest) {
    magnitude += dropped + (magnitude & 1) > uint64_t{1} << (dropped_bits - 1) ? 1 : 0;
  } else if (outwards && dropped != 0) {
    ++magnitude;
  }
  const uint32_t largest = rounding == Rounding::nearest || outwards ? infinity : infinity - 1;
  return sign | static_cast<uint32_t>(std::min<uint64_t>(magnitude, largest));
}

// Rounds to odd: an inexact sum gets a last bit of 1, so that it never looks like a tie.
double sum_for_narrowing(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double error = (a - (sum - from_b)) + (b - from_b);
  const auto bits = std::bit_cast<uint64_t>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

uint16_t add_f16(uint16_t a, uint16_t b) { return add<Half>(a, b); }
uint16_t add_bf16(uint16_t a, uint16_t b) { return add<BFloat>(a, b); }

}  // namespace warpgrind
