#include "cpu/ops/tiles.h"

#include <algorithm>

namespace warpgrind::cpu {
namespace {

using Place = std::array<int64_t, TensorMap::most_dimensions>;

Tile::Row row_at(const TensorMap& map, const Place& place) {
  const int64_t first = std::clamp<int64_t>(-place[0], 0, map.box[0]);
  const int64_t last = std::clamp<int64_t>(map.extent(0) - place[0], first, map.box[0]);
  uint64_t offset = (place[0] + first) * map.element_size();
  for (uint32_t i = 1; i < map.rank(); ++i) {
    if (place[i] < 0 || place[i] >= map.extent(i)) return {};
    offset += place[i] * map.strides[i - 1];
  }
  return {offset, static_cast<uint32_t>(first * map.element_size()), static_cast<uint32_t>(last * map.element_size())};
}

void add_rows_of_box(const TensorMap& map, const Place& start, std::vector<Tile::Row>& rows) {
  // A box that is larger than shared memory is a fault, which this many show.
  constexpr size_t most_rows = 1 << 15;
  for (Place place = start; rows.size() < most_rows;) {
    rows.push_back(row_at(map, place));
    uint32_t i = 1;
    for (; i < map.rank() && (place[i] += map.steps[i]) >= start[i] + map.box[i]; ++i) place[i] = start[i];
    if (i >= map.rank()) return;
  }
}

// The pixels follow one another through the bounding box of an image, and on into the next image.
void add_rows_of_pixels(const TensorMap& map, Place place, const std::array<uint16_t, 3>& filter_offsets,
                        std::vector<Tile::Row>& rows) {
  const uint32_t images = map.last_dimension;
  while (rows.size() < map.pixels) {
    Place shifted = place;
    for (uint32_t i = 1; i < images; ++i) shifted[i] += filter_offsets[i - 1];
    rows.push_back(row_at(map, shifted));
    uint32_t i = 1;
    for (; i < images && (place[i] += map.steps[i]) >= map.extent(i) + map.upper_corner[i - 1]; ++i)
      place[i] = map.lower_corner[i - 1];
    if (i == images) place[images] += map.steps[images];
  }
}

}  // namespace

Tile tile_at(const TensorMap& map, const TensorCoordinates& start, const std::array<uint16_t, 3>& filter_offsets) {
  Tile tile{.row_bytes = map.box[0] * map.element_size()};
  tile.pitch = map.swizzle != 0 ? std::max(tile.row_bytes, 16U << map.swizzle) : tile.row_bytes;
  Place place{};
  std::ranges::copy(start, place.begin());
  map.pixels != 0 ? add_rows_of_pixels(map, place, filter_offsets, tile.rows) : add_rows_of_box(map, place, tile.rows);
  return tile;
}

}  // namespace warpgrind::cpu
