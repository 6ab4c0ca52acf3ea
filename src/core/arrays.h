// CUDA arrays. Each is an ordinary device allocation with unpadded rows, whose address the program never learns.
#pragma once

#include <memory>
#include <vector>

#include "core/handles.h"
#include "memory/box.h"
#include "model/texture.h"

namespace warpgrind::core {

struct Array : Resource {
  static constexpr std::string_view noun = "an array";

  struct Position {
    uint64_t x, y, z;
  };
  struct Extent {
    uint64_t width, height, depth;
  };

  uint64_t size() const;
  uint64_t row_bytes() const { return extent.width * format.size(); }
  TextureLevel level() const;
  // The part that starts at `position`. Both widths count bytes. Fails the call where it does not fit.
  Box part(Call& call, Position position, Extent size) const;

  std::shared_ptr<Allocation> allocation;

  TexelFormat format;
  Extent extent = {};  // As given, with 0 for a dimension that it lacks.
  unsigned flags = 0;
  bool is_mipmap_level = false;
};

struct MipmappedArray : Resource {
  static constexpr std::string_view noun = "a mipmapped array";

  std::vector<std::shared_ptr<Array>> levels;
};

}  // namespace warpgrind::core
