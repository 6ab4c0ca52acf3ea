// Texture and surface objects on the GPU.
//
// The runtime keeps a CUDA array as plain rows in an allocation. Each object on one gets a real array, which is brought
// up to date before a kernel may read it; a surface's is copied back after a kernel may have written it.
#pragma once

#include <cuda.h>

#include <map>
#include <memory>
#include <vector>

#include "gpu/memory.h"
#include "model/texture.h"

namespace warpgrind::gpu {

class Textures {
 public:
  explicit Textures(Memory& memory) : memory_(memory) {}

  // Gives the driver's handle, or 0 where the driver refuses.
  TextureHandle create(const Texture& texture);
  void destroy(TextureHandle handle);

  void update_arrays();
  void save_surfaces();

 private:
  class Mirror;
  struct Object {
    bool is_surface = false;
    std::shared_ptr<Mirror> mirror;
  };

  std::shared_ptr<Mirror> mirror_for(const Texture& texture);

  Memory& memory_;
  std::map<TextureHandle, Object> objects_;
};

}  // namespace warpgrind::gpu
