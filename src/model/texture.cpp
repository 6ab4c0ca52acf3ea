#include "model/texture.h"

#include <deque>
#include <mutex>

namespace warpgrind {
namespace {

struct Objects {
  std::mutex mutex;
  std::deque<TextureObject> all;
};

// Never destroyed: the program's static destructors may still use a texture.
Objects& objects() {
  static auto* const instance = new Objects;
  return *instance;
}

}  // namespace

TextureHandle create_texture_object(Texture texture, HostStack created_at) {
  const std::scoped_lock lock(objects().mutex);
  TextureObject& object = objects().all.emplace_back();
  object.texture = std::move(texture);
  object.descriptor = std::make_shared<Allocation>();
  static_cast<MemoryObject&>(*object.descriptor) = {
      .kind = MemoryKind::texture, .base = objects().all.size(), .size = 1, .allocated_at = std::move(created_at)};
  return objects().all.size();
}

TextureObject* find_texture_object(TextureHandle handle) {
  // Kernels ask on every fetch, from every core; remembering the answers keeps them off the lock.
  thread_local std::array<std::pair<TextureHandle, TextureObject*>, 16> recent{};
  auto& entry = recent[handle % recent.size()];
  if (entry.first == handle) return entry.second;
  const std::scoped_lock lock(objects().mutex);
  if (handle == 0 || handle > objects().all.size()) return nullptr;
  entry = {handle, &objects().all[handle - 1]};
  return entry.second;
}

}  // namespace warpgrind
