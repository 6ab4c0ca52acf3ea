#include "attach/nvidia_libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "api/nvrtc/nvrtc.h"
#include "api/process.h"
#include "support/files.h"
#include "support/own_process.h"
#include "support/text.h"
#include "wire/front.h"

namespace warpgrind::attach {
namespace {

std::atomic<bool> has_passed_on = false;

bool is_nvidias(std::string_view path) {
  constexpr std::array prefixes = {"libcuda.",    "libcudart.",  "libcublas",   "libcudnn", "libcufft", "libcurand",
                                   "libcusolver", "libcusparse", "libcutensor", "libnccl",  "libnpp",   "libnvjpeg"};
  return !contains(folder_of(path), "/warpgrind/front") &&
         std::ranges::any_of(prefixes,
                             [name = file_name_of(path)](const char* each) { return name.starts_with(each); });
}

int note_if_nvidias(dl_phdr_info* library, size_t /*size*/, void* names) {
  if (is_nvidias(library->dlpi_name))
    static_cast<std::vector<std::string>*>(names)->emplace_back(file_name_of(library->dlpi_name));
  return 0;
}

enum class Caller : uint8_t { program, part_of_driver, library };

Caller find_caller(const void* code) {
  const std::string_view path = library_holding(code);
  const std::string_view name = file_name_of(path);
  if (name.starts_with("libnvidia-") || name.starts_with("libnvrtc.") || name.starts_with("libnvJitLink."))
    return Caller::part_of_driver;
  // CuPy's sorts are Thrust's, with NVIDIA's runtime built in.
  return is_nvidias(path) || contains(path, "/cupy/cuda/thrust.") ? Caller::library : Caller::program;
}

// The search takes long in a large library.
Caller caller_at(const void* code) {
  static std::mutex mutex;
  static std::unordered_map<const void*, Caller> known;
  if (const std::scoped_lock lock(mutex); known.contains(code)) return known[code];
  const Caller caller = find_caller(code);
  const std::scoped_lock lock(mutex);
  return known[code] = caller;
}

// No lock is held while it loads, since its constructors may come back here.
void* real_driver(const std::string& path) {
  static std::atomic<void*> library = nullptr;
  if (library == nullptr) library = dlopen(path.c_str(), RTLD_NOW);
  return library;
}

}  // namespace

std::vector<std::string> loaded_nvidia_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(note_if_nvidias, &names);
  return names;
}

bool has_passed_calls_on() { return has_passed_on; }

// `stand_ins/library.cpp` asks this first. Null where the call is ours to serve.
WARPGRIND_API void* warpgrind_route(const char* name, const void* return_address) {
  static const std::string driver_path(environment_value(driver_variable));
  const Caller caller = driver_path.empty() ? Caller::program : caller_at(return_address);
  if (caller == Caller::program) return nullptr;
  if (caller == Caller::library) has_passed_on = true;
  void* const library =
      std::string_view(name).starts_with("nvrtc") ? nvrtc::nvidias_library() : real_driver(driver_path);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

}  // namespace warpgrind::attach
