#pragma once

#include <memory>
#include <unordered_map>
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
  void add(TextureHandle handle, Texture texture, HostStack created_at) {
    const TextureObject& object = objects_[handle] = {std::move(texture), std::make_shared<Allocation>()};
    static_cast<MemoryObject&>(*object.descriptor) = {
        .kind = MemoryKind::texture, .base = handle, .size = 1, .allocated_at = std::move(created_at)};
  }

  // Null for a handle that was never created.
  TextureObject* find(TextureHandle handle) {
    const auto found = objects_.find(handle);
    return found != objects_.end() ? &found->second : nullptr;
  }

 private:
  std::unordered_map<TextureHandle, TextureObject> objects_;
};

}  // namespace warpgrind::cpu
