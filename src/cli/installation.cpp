#include "cli/installation.h"

#include <unistd.h>

#include <stdexcept>
#include <tuple>

#include "cli/process.h"
#include "support/files.h"

namespace warpgrind {
namespace {

// A wheel can hold no links, so NVIDIA's lack the `lib64` and `libNAME.so` that nvcc and CMake look for.
void link_libraries_of_wheels(const std::string& nvcc) {
  const std::string root(folder_of(folder_of(real_path(nvcc))));
  if (!root.ends_with("/nvidia/cu13")) return;
  std::ignore = symlink("lib", (root + "/lib64").c_str());
  for (const std::string& library : files_in(root + "/lib")) {
    const size_t version = library.rfind(".so.");
    if (version == std::string::npos || version < root.size()) continue;
    std::ignore = symlink(std::string(file_name_of(library)).c_str(), library.substr(0, version + 3).c_str());
  }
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

std::string find_nvcc() {
  std::string nvcc = search_for_nvcc();
  link_libraries_of_wheels(nvcc);
  return nvcc;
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
