#include "cpu/texture/taps.h"

#include <algorithm>
#include <cmath>

namespace warpgrind::cpu::texture {
namespace {

using Edge = Sampler::Edge;
constexpr int64_t outside = -1;

// The two neighbouring texels along one axis, and the weight of the second.
struct Axis {
  std::array<int64_t, 2> texels{};
  uint32_t fraction = 0;
};

// Where a fetch looks, once a cube's direction has become a face.
struct Place {
  std::array<double, 3> coordinates;
  uint32_t dimensions;
  uint64_t slice;
};

int64_t floor_of(double value) {
  const auto whole = static_cast<int64_t>(value);
  return static_cast<double>(whole) > value ? whole - 1 : whole;
}

uint32_t scaled(uint32_t weight, uint32_t fraction) {
  return ((weight * fraction) + (whole_weight / 2)) / whole_weight;
}

int64_t apply_edge(Edge edge, int64_t texel, int64_t size) {
  if (texel >= 0 && texel < size) return texel;
  if (edge == Edge::border) return outside;
  if (edge == Edge::clamp) return texel < 0 ? 0 : size - 1;
  const int64_t period = edge == Edge::wrap ? size : 2 * size;
  const int64_t within = ((texel % period) + period) % period;
  return within < size ? within : period - 1 - within;
}

// A normalised coordinate is cut to a fixed number of fraction bits before it is scaled.
double to_texels(double coordinate, uint32_t size, bool normalized) {
  constexpr double far = 0x1p31;
  const double bounded = std::isnan(coordinate) ? 0 : std::clamp(coordinate, -far, far);
  if (!normalized) return bounded;
  const double unit = size <= 1U << 13 ? 0x1p21 : (size <= 1U << 16 ? 0x1p22 : 0x1p23);
  return static_cast<double>(floor_of(bounded * unit)) / unit * size;
}

Axis locate(double position, uint32_t size, Edge edge, bool blends, int32_t offset) {
  if (!blends) {
    const int64_t texel = apply_edge(edge, floor_of(position) + offset, size);
    return {{texel, texel}};
  }
  const int64_t fixed = floor_of(((position - 0.5) * whole_weight) + 0.5);
  const int64_t first = (fixed >> 8) + offset;
  Axis axis{{apply_edge(edge, first, size), apply_edge(edge, first + 1, size)}, static_cast<uint32_t>(fixed & 0xff)};
  if (edge == Edge::clamp && axis.texels[0] == axis.texels[1]) axis.fraction = 0;
  return axis;
}

// CUDA Programming Guide, "Cubemap Textures".
Place on_cube(const std::array<double, 3>& direction, uint64_t layer) {
  const auto [x, y, z] = direction;
  const auto face = [&](uint64_t pair, double major, double s, double t) {
    const auto along = [&](double value) { return static_cast<float>(((value / std::abs(major)) + 1) / 2); };
    return Place{{along(s), along(t)}, 2, (6 * layer) + (2 * pair) + (major < 0 ? 1 : 0)};
  };
  if (std::abs(z) >= std::max(std::abs(x), std::abs(y))) return face(2, z, z < 0 ? -x : x, -y);
  if (std::abs(y) >= std::abs(x)) return face(1, y, x, y < 0 ? -z : z);
  return face(0, x, x < 0 ? z : -z, -y);
}

Place place_of(const Texture& texture, const Fetch& fetch) {
  const uint32_t layers = texture.layered ? texture.levels[0].depth / (texture.cubemap ? 6 : 1) : 1;
  const uint32_t layer = std::min(fetch.layer, std::max(layers, 1U) - 1);
  return fetch.cube ? on_cube(fetch.coordinates, layer) : Place{fetch.coordinates, fetch.dimensions, layer};
}

class LevelSampler {
 public:
  LevelSampler(const Texture& texture, const Fetch& fetch, const Place& place, const TextureLevel& level)
      : level_(level),
        texel_size_(texture.format.size()),
        blends_((texture.sampler.linear_filter && !fetch.whole_coordinates) || fetch.gathers) {
    const Sampler& sampler = texture.sampler;
    const bool normalized = (sampler.normalized_coordinates || fetch.cube) && !fetch.whole_coordinates;
    const std::array sizes = {level.width, level.height, level.depth};
    axes_[2].texels.fill(static_cast<int64_t>(std::min<uint64_t>(place.slice, level.depth - 1)));
    // A one-dimensional array is read as a two-dimensional one at y = 0, which shows where there is a border.
    const uint32_t dimensions = place.dimensions == 1 && !texture.layered ? 2 : place.dimensions;
    for (uint32_t i = 0; i < dimensions; ++i) {
      const Edge edge = normalized || sampler.edges[i] == Edge::border ? sampler.edges[i] : Edge::clamp;
      axes_[i] =
          locate(to_texels(place.coordinates[i], sizes[i], normalized), sizes[i], edge, blends_, fetch.offsets[i]);
    }
  }

  void add_point(Taps& taps) const { taps.list[taps.count++] = {address(0, 0, 0), whole_weight}; }
  bool blends() const { return blends_; }

  void add_squares(uint32_t weight, Taps& taps) const {
    const uint32_t far = scaled(weight, axes_[2].fraction);
    add_square(0, weight - far, taps);
    add_square(1, far, taps);
  }

 private:
  Address address(size_t dx, size_t dy, size_t dz) const {
    const int64_t x = axes_[0].texels[dx];
    const int64_t y = axes_[1].texels[dy];
    const int64_t z = axes_[2].texels[dz];
    if (x == outside || y == outside || z == outside) return Tap::border;
    return level_.base + (z * level_.slice_pitch) + (y * level_.row_pitch) + (x * texel_size_);
  }

  // Every product is rounded to eight bits, in such a way that the weights keep their sum.
  void add_square(size_t dz, uint32_t weight, Taps& taps) const {
    if (weight == 0) return;
    const uint32_t right = scaled(weight, axes_[0].fraction);
    const uint32_t left = weight - right;
    const uint32_t first = scaled(left, whole_weight - axes_[1].fraction);
    const uint32_t last = scaled(right, axes_[1].fraction);
    const std::array weights = {first, right - last, left - first, last};
    for (size_t i = 0; i < weights.size(); ++i) taps.list[taps.count++] = {address(i % 2, i / 2, dz), weights[i]};
  }

  const TextureLevel& level_;
  uint32_t texel_size_;
  bool blends_;
  std::array<Axis, 3> axes_{};
};

// In 256ths of a level.
uint32_t choose_level(const Texture& texture, float wanted) {
  if (texture.levels.size() == 1) return 0;
  const Sampler& sampler = texture.sampler;
  const auto fixed = [](float level) { return static_cast<int64_t>(to_texels(level, 0, false) * whole_weight); };
  const int64_t clamped =
      std::min(std::max(fixed(wanted) + fixed(sampler.level_bias), fixed(sampler.min_level)), fixed(sampler.max_level));
  const auto level = static_cast<uint32_t>(
      std::clamp<int64_t>(clamped, 0, static_cast<int64_t>(texture.levels.size() - 1) * whole_weight));
  return sampler.linear_mipmap_filter ? level : (level + (whole_weight / 2)) / whole_weight * whole_weight;
}

// Linear memory has no filter and no edges.
Tap in_linear_memory(const Texture& texture, const Fetch& fetch) {
  const int64_t texel = floor_of(to_texels(fetch.coordinates[0], 0, false)) + fetch.offsets[0];
  if (texel < 0 || texel >= texture.levels[0].width) return {Tap::nothing, whole_weight};
  return {texture.levels[0].base + (texel * texture.format.size()), whole_weight};
}

}  // namespace

void find_taps(const Texture& texture, const Fetch& fetch, Taps& taps) {
  taps.count = 0;
  if (texture.resource == Texture::Resource::linear) {
    taps.list[taps.count++] = in_linear_memory(texture, fetch);
    return;
  }
  const Place place = place_of(texture, fetch);
  const uint32_t level = choose_level(texture, fetch.level);
  const uint32_t coarser = level % whole_weight;
  const LevelSampler finer(texture, fetch, place, texture.levels[level / whole_weight]);
  if (!finer.blends() && coarser == 0) {
    finer.add_point(taps);
    return;
  }
  finer.add_squares(whole_weight - coarser, taps);
  if (coarser != 0)
    LevelSampler(texture, fetch, place, texture.levels[(level / whole_weight) + 1]).add_squares(coarser, taps);
  if (fetch.gathers) {
    for (uint32_t i = 0; i < taps.count; ++i) taps.list[i].weight = whole_weight;
  }
}

// The hardware also tries the two diagonals, and estimates lengths without a square root.
float level_from_gradients(const Texture& texture, const std::array<float, 3>& dx, const std::array<float, 3>& dy) {
  const TextureLevel& top = texture.levels[0];
  const std::array sizes = {top.width, top.height, top.depth};
  const auto length = [&](double along_x, double along_y) {
    double total = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      const double step = std::abs((along_x * dx[i]) + (along_y * dy[i])) * sizes[i];
      total = std::max(total, step) + (std::min(total, step) * 11 / 32);
    }
    return total;
  };
  constexpr double diagonal = 11.0 / 16;
  return static_cast<float>(
      std::log2(std::max({length(1, 0), length(0, 1), length(diagonal, diagonal), length(diagonal, -diagonal)})));
}

}  // namespace warpgrind::cpu::texture
