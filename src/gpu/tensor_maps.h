// Has the driver encode tensor maps, and remembers what the opaque bytes of the recent ones say.
#pragma once

#include <array>
#include <map>
#include <span>

#include "model/tensor_map.h"

namespace warpgrind::gpu {

class TensorMaps {
 public:
  void encode(const TensorMap& map, std::span<std::byte, TensorMap::bytes> bytes);
  // Gives one that is not sound where the bytes are unknown.
  TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const;

 private:
  using Key = std::array<std::byte, TensorMap::bytes>;
  static Key key_of(std::span<const std::byte, TensorMap::bytes> bytes);

  std::map<Key, TensorMap> recent_;
  std::map<Key, TensorMap> older_;
};

}  // namespace warpgrind::gpu
