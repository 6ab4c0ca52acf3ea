// Which texels a fetch reads, and with what weights. The CUDA Programming Guide, "Texture Fetching", gives the outline;
// the fixed-point details were measured.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "model/texture.h"

namespace warpgrind::cpu::texture {

struct Fetch {
  uint32_t dimensions = 2;  // 3 for a cube map, whose coordinates are a direction.
  bool cube = false;
  bool gathers = false;  // `tld4`: the four texels that a bilinear fetch would blend.
  bool whole_coordinates = false;
  std::array<double, 3> coordinates{};
  std::array<int32_t, 3> offsets{};  // In texels.
  uint32_t layer = 0;
  float level = 0;
};

inline constexpr uint32_t whole_weight = 256;

struct Tap {
  static constexpr Address border = 0;
  static constexpr Address nothing = 1;  // Reads as zeros.

  Address address;
  uint32_t weight;  // Where it is 0 the texel does not matter.
};

// One tap alone, or squares of four in the order (x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1).
struct Taps {
  static constexpr size_t most = 16;

  uint32_t count = 0;
  std::array<Tap, most> list;
};

void find_taps(const Texture& texture, const Fetch& fetch, Taps& taps);

// The level of detail at which a step of one pixel along either gradient covers about one texel.
float level_from_gradients(const Texture& texture, const std::array<float, 3>& dx, const std::array<float, 3>& dy);

}  // namespace warpgrind::cpu::texture
