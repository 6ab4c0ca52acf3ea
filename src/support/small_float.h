// The 16-bit floating-point formats, with the GPU's rounding and NaNs.
#pragma once

#include <bit>
#include <cstdint>

namespace warpgrind {

enum class Rounding : uint8_t { nearest, zero, down, up };

// Rounds once to a binary format with a sign bit and these fields, and returns its bits. Any NaN gives 0x7f...f.
uint32_t round_to_format(double value, int exponent_bits, int fraction_bits, Rounding rounding);

// `a + b`, rounded so that rounding it again to 50 bits or fewer gives what rounding the exact sum would.
double sum_for_narrowing(double a, double b);

template <int ExponentBits>
struct SmallFloat {
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr uint16_t sign_bit = 0x8000;
  static constexpr uint16_t infinity = ((1U << ExponentBits) - 1) << fraction_bits;

  uint16_t bits = 0;

  static SmallFloat rounded(double value, Rounding rounding = Rounding::nearest) {
    return {static_cast<uint16_t>(round_to_format(value, ExponentBits, fraction_bits, rounding))};
  }

  // Exact, and free of branches so that loops over it vectorise.
  float value() const {
    if constexpr (ExponentBits == 8) {
      return std::bit_cast<float>(uint32_t{bits} << 16);
    } else {
      const uint32_t wide = bits;
      const uint32_t magnitude = wide & 0x7fff;
      const uint32_t normal = (magnitude << 13) + (magnitude >= infinity ? 224U << 23 : 112U << 23);
      const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
      return std::bit_cast<float>(((wide & sign_bit) << 16) | (magnitude < 0x400 ? subnormal : normal));
    }
  }

  SmallFloat flushed() const { return {static_cast<uint16_t>((bits & infinity) == 0 ? bits & sign_bit : bits)}; }
};

using Half = SmallFloat<5>;
using BFloat = SmallFloat<8>;

// `.f16x2` and `.bf16x2`.
template <class Element>
struct Packed {
  Element low;
  Element high;
};

// For `atom.add.noftz` and `red.add.noftz`.
uint16_t add_f16(uint16_t a, uint16_t b);
uint16_t add_bf16(uint16_t a, uint16_t b);

}  // namespace warpgrind
