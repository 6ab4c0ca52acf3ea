#include "cli/installation.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <stdexcept>
#include <tuple>

#include "cli/process.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

void append_to_variable(const char* name, char separator, const std::string& item) {
  const std::string value(environment_value(name));
  if (!contains(value, item)) setenv(name, (value.empty() ? item : value + separator + item).c_str(), 1);
}

std::string search_for_nvcc() {
  if (const std::string chosen(environment_value("WARPGRIND_NVCC")); !chosen.empty()) {
    std::string path = find_program(chosen);
    if (path.empty()) throw std::runtime_error("WARPGRIND_NVCC is `" + chosen + "`, which is no program");
    return path;
  }
  if (std::string path = find_program("nvcc"); !path.empty()) return path;
  const std::string bundled = library_folder() + "/toolkit";
  for (const std::string_view root :
       {environment_value("CUDA_HOME"), environment_value("CUDA_PATH"), {"/usr/local/cuda"}, {bundled}}) {
    if (std::string path = find_program(std::string(root) + "/bin/nvcc"); !root.empty() && !path.empty()) return path;
  }
  // The `nvcc` extra puts NVIDIA's wheels in the Python environment that holds us.
  for (const std::string& python : files_in(std::string(folder_of(library_folder())))) {
    for (const char* packages : {"/site-packages", "/dist-packages"}) {
      if (std::string path = find_program(python + packages + "/nvidia/cu13/bin/nvcc"); !path.empty()) return path;
    }
  }
  throw std::runtime_error(
      "nvcc was not found: install the CUDA toolkit (it needs no GPU) and put its `bin` folder on the PATH, or set "
      "WARPGRIND_NVCC");
}

}  // namespace

std::string tool_path() { return real_path("/proc/self/exe"); }

std::string library_folder() { return std::string(folder_of(folder_of(tool_path()))) + "/lib/warpgrind"; }

std::string cache_folder() {
  if (const std::string_view chosen = environment_value("WARPGRIND_CACHE"); !chosen.empty()) return std::string(chosen);
  std::string parent(environment_value("XDG_CACHE_HOME"));
  if (parent.empty() && !environment_value("HOME").empty())
    parent = fmt::format("{}/.cache", environment_value("HOME"));
  if (parent.empty()) return {};
  mkdir(parent.c_str(), 0700);
  return parent + "/warpgrind";
}

bool make_private_folder(const std::string& path) {
  mkdir(path.c_str(), 0700);
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string find_nvcc() {
  std::string nvcc = search_for_nvcc();
  expose_libraries_of(nvcc);
  return nvcc;
}

// A wheel can hold no links, so NVIDIA's lack the `lib64` and `libNAME.so` that nvcc and CMake look for. The
// installation may be read-only, so the links go into the user's cache.
void expose_libraries_of(const std::string& nvcc) {
  const std::string root(folder_of(folder_of(real_path(nvcc))));
  if (!root.ends_with("/nvidia/cu13")) return;
  Words folders = {root + "/lib"};
  const std::string links = fmt::format("{}/links-{}", cache_folder(), digest(root));
  if (make_private_folder(cache_folder()) && make_private_folder(links)) {
    for (const std::string& library : files_in(folders[0])) {
      const std::string_view name = file_name_of(library);
      const size_t version = name.rfind(".so.");
      if (version != std::string::npos)
        std::ignore = symlink(library.c_str(), fmt::format("{}/{}.so", links, name.substr(0, version)).c_str());
    }
    folders.push_back(real_path(links));
  }
  for (const std::string& folder : folders) {
    // nvcc adds its own folders to LIBRARIES, and pastes that into a shell command.
    append_to_variable("LIBRARIES", ' ', join_words({"-L" + folder}));
    for (const char* name : {"LIBRARY_PATH", "CMAKE_LIBRARY_PATH"}) append_to_variable(name, ':', folder);
  }
}

std::string toolkit_of(const std::string& nvcc) {
  const std::string prefix(folder_of(folder_of(real_path(nvcc))));
  // conda keeps the headers below `targets`, and an nvcc that is a script says nothing by its place.
  for (const std::string& root : {prefix, prefix + "/targets/x86_64-linux", std::string(environment_value("CUDA_HOME")),
                                  std::string("/usr/local/cuda")}) {
    if (!root.empty() && !real_path(root + "/include/cuda_runtime.h").empty()) return root;
  }
  return {};
}

}  // namespace warpgrind
