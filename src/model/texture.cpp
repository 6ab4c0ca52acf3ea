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

TextureHandle create_texture_object(Texture texture) {
  const std::scoped_lock lock(objects().mutex);
  objects().all.emplace_back().texture = std::move(texture);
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
