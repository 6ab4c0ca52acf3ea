// From the bytes of texels to the four registers that a fetch gives. The arithmetic was measured.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/texture/taps.h"

namespace warpgrind::cpu::texture {

using TexelBytes = std::array<std::byte, 16>;
using Texels = std::array<TexelBytes, Taps::most>;
using Channels = std::array<uint32_t, 4>;

// `texels` holds the bytes at each tap that has an address and a weight. Channels that the format lacks are 0.
Channels blend(const Texture& texture, const Taps& taps, const Texels& texels);

// One channel of each texel of a square, counter-clockwise from (x, y + 1).
Channels gather(const Texture& texture, const Taps& taps, const Texels& texels, uint32_t channel);

}  // namespace warpgrind::cpu::texture
