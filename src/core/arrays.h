// CUDA arrays. Each is an ordinary device allocation with unpadded rows, whose address the program never learns.
#pragma once

#include <memory>
#include <vector>

#include "core/handles.h"
#include "memory/box.h"
#include "model/texture.h"

namespace warpgrind::runtime {

struct Array : Resource {
  static constexpr std::string_view noun = "an array";

  uint64_t row_bytes() const { return extent.width * format.size(); }
  TextureLevel level() const;
  // The part that starts at `position`. Both widths count bytes. Fails the call where it does not fit.
  Box part(Call& call, cudaPos position, cudaExtent size) const;

  std::shared_ptr<Allocation> allocation;
  cudaChannelFormatDesc channels = {};
  TexelFormat format;
  cudaExtent extent = {};  // As given, with 0 for a dimension that it lacks.
  unsigned flags = 0;
  bool is_mipmap_level = false;
};

struct MipmappedArray : Resource {
  static constexpr std::string_view noun = "a mipmapped array";

  std::vector<std::shared_ptr<Array>> levels;
};

// Fails the call where the description is invalid or is not modelled.
TexelFormat texel_format(Call& call, const cudaChannelFormatDesc& channels);
std::shared_ptr<Array> create_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent,
                                    unsigned flags);

}  // namespace warpgrind::runtime
