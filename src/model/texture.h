// What a texture or surface object refers to. The runtime describes it once; a device reads it by its handle.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "memory/allocation.h"

namespace warpgrind {

struct TexelFormat {
  enum class Kind : uint8_t { signed_integer, unsigned_integer, floating };

  Kind kind = Kind::floating;
  uint8_t channel_bytes = 4;  // 1, 2 or 4; a floating channel of 2 is a half.
  uint8_t channels = 1;       // 1, 2 or 4.

  uint32_t size() const { return uint32_t{channel_bytes} * channels; }
};

// Texel (x, y, z) lies at `base + z * slice_pitch + y * row_pitch + x * format.size()`, in an ordinary allocation.
struct TextureLevel {
  Address base = 0;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1;  // Slices: of a volume, or layers, or six faces for each layer of a cube map.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

// The fields of `cudaTextureDesc`, as the program gave them.
struct Sampler {
  // In the order of `cudaTextureAddressMode`.
  enum class Edge : uint8_t { wrap, clamp, mirror, border };

  std::array<Edge, 3> edges{};
  bool linear_filter = false;
  bool normalized_coordinates = false;
  bool normalized_values = false;  // `cudaReadModeNormalizedFloat`
  bool srgb = false;
  bool seamless_cubemap = false;
  std::array<uint32_t, 4> border{};  // The bits of `borderColor`.
  bool linear_mipmap_filter = false;
  float level_bias = 0;
  float min_level = 0;
  float max_level = 0;
  uint32_t max_anisotropy = 0;
};

struct Texture {
  enum class Resource : uint8_t { linear, pitched, array, mipmapped_array };

  Resource resource = Resource::array;
  bool is_surface = false;
  TexelFormat format;
  std::vector<TextureLevel> levels;  // Largest first; never empty. A resource view is already applied.
  bool layered = false;
  bool cubemap = false;
  // As the array was declared.
  bool has_height = false;
  bool has_depth = false;
  bool gathers = false;
  Sampler sampler;
};

// `cudaTextureObject_t` and `cudaSurfaceObject_t`. A handle is never 0 and never reused.
using TextureHandle = uint64_t;

}  // namespace warpgrind
