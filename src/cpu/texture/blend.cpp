#include "cpu/texture/blend.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/isa/float_values.h"

namespace warpgrind::cpu::texture {
namespace {

using Kind = TexelFormat::Kind;

uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }

int exponent_of(double value) { return static_cast<int>((std::bit_cast<uint64_t>(value) >> 52) & 0x7ff) - 1023; }
double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

// One channel of one fetch.
class Channel {
 public:
  Channel(const Texture& texture, const Taps& taps, const Texels& texels, uint32_t index)
      : sampler_(texture.sampler), format_(texture.format), taps_(taps), texels_(texels), index_(index) {}

  uint32_t unfiltered(uint32_t tap) const {
    if (index_ >= format_.channels) return 0;
    if (format_.kind == Kind::floating) return format_.channel_bytes == 4 ? stored(tap) : bits_of(number(tap));
    if (!is_normalized()) return integer(tap);
    const float value = std::max(static_cast<float>(integer(tap)) / static_cast<float>(largest()), -1.0F);
    return bits_of(is_srgb() ? from_srgb(value) : value);
  }

  uint32_t filtered() const {
    if (format_.kind == Kind::floating) return bits_of(blend_floats());
    // Whole numbers cannot be filtered, and the runtime refuses a texture that asks for it.
    if (!is_normalized()) return unfiltered(0);
    return bits_of(is_srgb() ? blend_srgb() : blend_normalized());
  }

 private:
  bool is_signed() const { return format_.kind == Kind::signed_integer; }
  bool is_normalized() const { return sampler_.normalized_values && format_.channel_bytes < 4; }
  bool is_srgb() const { return sampler_.srgb && !is_signed() && format_.channel_bytes == 1 && index_ < 3; }
  int32_t largest() const { return (1 << (8 * format_.channel_bytes - (is_signed() ? 1 : 0))) - 1; }

  static float from_srgb(float value) {
    return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
  }

  // The border colour is first converted to the texture's format.
  uint32_t border() const {
    const uint32_t bits = sampler_.border[index_];
    const auto value = std::bit_cast<float>(bits);
    if (format_.kind == Kind::floating)
      return format_.channel_bytes == 4 ? bits : Half::rounded(value, Rounding::zero).bits;
    if (!is_normalized()) return bits;
    const double bounded = std::isnan(value) ? 0 : std::clamp<double>(value, is_signed() ? -1 : 0, 1);
    // It passes through sixteen bits on the way.
    const double wide = std::floor(bounded * (is_signed() ? 0x1p15 : 0x1p16)) / (is_signed() ? 0x1p15 : 0x1p16);
    return static_cast<int32_t>(std::nearbyint(wide * largest()));
  }

  uint32_t stored(uint32_t tap) const {
    const Address address = taps_.list[tap].address;
    if (address == Tap::nothing) return 0;
    if (address == Tap::border) return border();
    uint32_t bits = 0;
    const size_t start = size_t{index_} * format_.channel_bytes;
    std::memcpy(&bits, &texels_[tap][start], sizeof bits);
    return bits;
  }

  int32_t integer(uint32_t tap) const {
    const uint32_t unused = 32 - (8 * format_.channel_bytes);
    const uint32_t at_top = stored(tap) << unused;
    return is_signed() ? static_cast<int32_t>(at_top) >> unused : static_cast<int32_t>(at_top >> unused);
  }

  float number(uint32_t tap) const {
    return format_.channel_bytes == 4 ? std::bit_cast<float>(stored(tap))
                                      : Half{static_cast<uint16_t>(stored(tap))}.value();
  }

  // The result has sixteen bits, whatever the texels have.
  float blend_normalized() const {
    const int64_t scale = is_signed() ? 0x7fff : 0xffff;
    int64_t sum = 0;
    for (uint32_t tap = 0; tap < taps_.count; ++tap) {
      if (taps_.list[tap].weight != 0) sum += int64_t{integer(tap)} * taps_.list[tap].weight;
    }
    const double exact = static_cast<double>(sum * scale) / (static_cast<double>(largest()) * whole_weight);
    return std::max(static_cast<float>(std::floor(exact + 0.5)) / static_cast<float>(scale), -1.0F);
  }

  float blend_srgb() const {
    float sum = 0;
    for (uint32_t tap = 0; tap < taps_.count; ++tap) {
      if (taps_.list[tap].weight != 0)
        sum += std::bit_cast<float>(unfiltered(tap)) * static_cast<float>(taps_.list[tap].weight);
    }
    return sum / whole_weight;
  }

  // The texels of a square are cut to four bits below the last place of the largest.
  double blend_square(uint32_t first, int digits) const {
    std::array<double, 4> values{};
    double largest = 0;
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (taps_.list[first + i].weight != 0) values[i] = isa::flushed(number(first + i));
      largest = std::max(largest, std::abs(values[i]));
    }
    const int last_place = std::clamp(exponent_of(largest), -200, 200) - digits - 3;
    double sum = -0.0;
    for (uint32_t i = 0; i < values.size(); ++i) {
      const uint32_t weight = taps_.list[first + i].weight;
      if (weight != 0) sum += std::trunc(values[i] * power_of_two(-last_place)) * weight;
    }
    return sum * power_of_two(last_place) / whole_weight;
  }

  // The sum is rounded to the texels' own precision, ties away from zero.
  float blend_floats() const {
    const bool is_half = format_.channel_bytes == 2;
    double sum = -0.0;
    for (uint32_t first = 0; first < taps_.count; first += 4) sum += blend_square(first, is_half ? 11 : 24);
    if (std::isnan(sum)) return isa::canonical_nan;
    const double past_tie = sum * (1 + 0x1p-50);
    return is_half ? Half::rounded(past_tie).value() : isa::flushed(static_cast<float>(past_tie));
  }

  const Sampler& sampler_;
  const TexelFormat& format_;
  const Taps& taps_;
  const Texels& texels_;
  uint32_t index_;
};

}  // namespace

Channels blend(const Texture& texture, const Taps& taps, const Texels& texels) {
  Channels result{};
  for (uint32_t i = 0; i < texture.format.channels; ++i) {
    const Channel channel(texture, taps, texels, i);
    result[i] = taps.count == 1 ? channel.unfiltered(0) : channel.filtered();
  }
  return result;
}

Channels gather(const Texture& texture, const Taps& taps, const Texels& texels, uint32_t channel) {
  const Channel chosen(texture, taps, texels, channel);
  if (taps.count < 4) return {};
  return {chosen.unfiltered(2), chosen.unfiltered(3), chosen.unfiltered(1), chosen.unfiltered(0)};
}

}  // namespace warpgrind::cpu::texture
