#pragma once

#include <deque>
#include <memory>
#include <utility>

#include "model/texture.h"

namespace warpgrind::cpu {

struct TextureObject {
  Texture texture;
  std::shared_ptr<Allocation> descriptor;  // One byte that every fetch reads, so that its uses have a footprint.
  bool is_destroyed = false;
};

// The texture and surface objects of one device. A destroyed one stays, so that a later use can be explained.
// It changes only between calls of `Execution::advance`, so workers read it without a lock.
class TextureTable {
 public:
  TextureHandle create(Texture texture, HostStack created_at) {
    const TextureHandle handle = objects_.size() + 1;
    objects_.push_back({std::move(texture), std::make_shared<Allocation>()});
    static_cast<MemoryObject&>(*objects_.back().descriptor) = {
        .kind = MemoryKind::texture, .base = handle, .size = 1, .allocated_at = std::move(created_at)};
    return handle;
  }

  // Null for a handle that was never created.
  TextureObject* find(TextureHandle handle) { return handle - 1 < objects_.size() ? &objects_[handle - 1] : nullptr; }

 private:
  std::deque<TextureObject> objects_;
};

}  // namespace warpgrind::cpu
