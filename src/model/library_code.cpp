#include "model/library_code.h"
#include "support/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>

namespace warpgrind {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool lies_in_library(const std::string& path) {
  constexpr std::array<std::pair<std::string_view, const char*>, 3> libraries = {
      {{"/thrust/", "version.h"}, {"/cub/", "version.cuh"}, {"/cuda/", "__cccl_config"}}};
  for (const auto& [folder, marker] : libraries) {
    for (size_t at = path.find(folder); at != std::string::npos; at = path.find(folder, at + 1)) {
      const std::string parent = path.substr(0, at);
      // A program may run where the toolkit that built it is not installed.
      const bool was_toolkits = (parent.ends_with("/include") || parent.ends_with("/include/cccl")) && !exists(parent);
      if (was_toolkits || exists(parent + std::string(folder) + marker)) return true;
    }
  }
  return false;
}

bool lies_outside_users_code(const std::string& path) {
  const std::string folder(folder_of(path));
  return lies_in_library(path) || path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         std::ranges::any_of(std::array{"", "/..", "/../.."},
                             [&](const char* up) { return exists(folder + up + "/cuda_runtime_api.h"); });
}

template <bool (*test)(const std::string&)>
bool remembered(std::string_view path) {
  static std::mutex mutex;
  // Never destroyed: programs call CUDA from static destructors.
  static auto& known = *new std::map<std::string, bool, std::less<>>;
  const std::lock_guard lock(mutex);
  auto entry = known.find(path);
  if (entry == known.end()) entry = known.emplace(path, test(std::string(path))).first;
  return entry->second;
}

}  // namespace

bool is_library_file(std::string_view path) { return remembered<lies_in_library>(path); }

bool is_users(const Site* site) {
  return site != nullptr && site->line != 0 && !remembered<lies_outside_users_code>(site->file);
}

const Site* users_frame(const Site* site) {
  while (site != nullptr && !is_users(site)) site = site->caller;
  return site;
}

const Site* innermost_of_user(const Site* site) {
  for (const Site* frame = site; frame != nullptr; frame = frame->caller) {
    if (frame->line != 0 && !is_library_file(frame->file)) return frame;
  }
  return site;
}

bool is_library_kernel(const Kernel& kernel) {
  return kernel.name.starts_with("cub::") || kernel.name.starts_with("thrust::");
}

}  // namespace warpgrind
