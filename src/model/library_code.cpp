#include "model/library_code.h"

#include <algorithm>
#include <array>

namespace warpgrind {

bool is_library_file(std::string_view path) {
  constexpr std::array folders{"/cccl/", "/include/thrust/", "/include/cub/"};
  return !path.ends_with(".cu") &&
         std::ranges::any_of(folders, [&](const char* folder) { return path.find(folder) != std::string_view::npos; });
}

bool is_library_kernel(const Launch& launch) {
  return launch.kernel->name.starts_with("cub::") || launch.kernel->name.starts_with("thrust::");
}

bool is_tile_padding(const UndefinedUse& use) {
  const Origin& origin = origin_of(use.origin);
  if (use.use != UndefinedUse::Use::branch) return false;
  if (origin.cause != Origin::Cause::unwritten_memory && origin.cause != Origin::Cause::unset_variable) return false;
  const MemoryObject* object = origin.object.get();
  if (object != nullptr && object->kind == MemoryKind::local) return is_library_file(object->source.file);
  // The user declares the shared storage of a block-wide algorithm, so there it counts who read it.
  const bool is_scratch =
      object == nullptr || object->kind == MemoryKind::shared || object->kind == MemoryKind::dynamic_shared;
  return is_scratch && origin.site != nullptr && is_library_file(origin.site->file);
}

}  // namespace warpgrind
