#include "cli/front.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <fstream>

#include "cli/installation.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/front.h"

namespace warpgrind {
namespace {

std::string prepended(const char* variable, const std::string& item) {
  const std::string_view rest = environment_value(variable);
  return fmt::format("{}={}{}{}", variable, item, rest.empty() ? "" : ":", rest);
}

// Asked here, since the program's own search will find the stand-in first.
std::string path_of_driver() {
  if (const std::string_view known = environment_value(driver_variable); !known.empty()) return std::string(known);
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  link_map* loaded = nullptr;
  return driver != nullptr && dlinfo(driver, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0
             ? real_path(loaded->l_name)
             : "";
}

std::string nvrtc_paths() {
  Words folders;
  for (const std::string_view folder : split(environment_value("LD_LIBRARY_PATH"), ':')) folders.emplace_back(folder);
  try {
    const std::string toolkit = toolkit_of(find_nvcc());
    folders.insert(folders.end(), {toolkit + "/lib64", toolkit + "/lib"});
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): Python's packages bring their own
  }
  folders.emplace_back("/usr/lib/x86_64-linux-gnu");
  std::string paths(environment_value(nvrtc_variable));
  for (const std::string& folder : folders) {
    for (const char* name : {"/libnvrtc.so.13", "/libnvrtc.so.12"}) {
      if (!folder.starts_with(library_folder()) && !real_path(folder + name).empty()) paths += ':' + folder + name;
    }
  }
  return paths;
}

}  // namespace

Words front_environment(const std::string& spare_folder, bool is_command, const Settings& checking) {
  const bool optimizes = checking.wants_optimized_code();
  // Frameworks cannot tell from their own flags which of the two kinds of code their caches hold.
  std::string generated = cache_folder() + (optimizes ? "/generated-optimized" : "/generated");
  if (cache_folder().empty() || !make_private_folder(cache_folder()) || !make_private_folder(generated))
    generated = spare_folder;
  generated = real_path(generated);
  std::ofstream(fmt::format("{}/{}", generated, generated_marker)).put('\n');
  Words settings = {fmt::format("{}={}", generated_variable, generated),
                    fmt::format("{}={}", nvrtc_variable, nvrtc_paths())};
  settings.push_back(fmt::format("{}={}", debug_flag_variable, optimizes ? "-lineinfo" : "-G"));
  if (checking.device == DeviceKind::gpu) settings.push_back(fmt::format("{}={}", driver_variable, path_of_driver()));
  if (is_command) {
    std::string fronts = library_folder() + "/front";
    if (checking.device != DeviceKind::gpu) fronts += fmt::format(":{}/front-on-cpu", library_folder());
    settings.push_back(prepended("LD_LIBRARY_PATH", fronts));
    settings.push_back(prepended("PYTHONPATH", library_folder() + "/python"));
  }
  return settings;
}

}  // namespace warpgrind
