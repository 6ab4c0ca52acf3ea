// Which bytes of a tensor a bulk copy moves, and where they lie in shared memory. PTX ISA, "Tensors".
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/tensor_map.h"

namespace warpgrind::cpu {

// `mode` is 0 for none, and 1, 2 or 3 for 32, 64 or 128 bytes. The pattern follows the address, not the tile.
constexpr uint64_t swizzled(uint64_t address, uint32_t mode) { return address ^ ((address >> 7) % (1U << mode) << 4); }

struct Tile {
  // One run along the first dimension. Only its bytes from `begin` to `end` lie within the tensor.
  struct Row {
    uint64_t offset = 0;  // From the tensor's address to the row's byte `begin`.
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  uint32_t row_bytes = 0;
  uint32_t pitch = 0;  // In shared memory.
  std::vector<Row> rows;

  uint32_t bytes() const { return row_bytes * rows.size(); }
};

using TensorCoordinates = std::array<int32_t, TensorMap::most_dimensions>;

// `filter_offsets` count only for `im2col`.
Tile tile_at(const TensorMap& map, const TensorCoordinates& start, const std::array<uint16_t, 3>& filter_offsets);

}  // namespace warpgrind::cpu
