#include "attach/nvidia_libraries.h"

#include <link.h>

#include "support/files.h"

namespace warpgrind::attach {
namespace {

int note_if_nvidias(dl_phdr_info* library, size_t /*size*/, void* names) {
  if (folder_of(library->dlpi_name).ends_with("/warpgrind/front")) return 0;
  const std::string_view name = file_name_of(library->dlpi_name);
  for (const std::string_view prefix :
       {"libcuda.", "libcudart.", "libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
        "libcutensor", "libnccl", "libnpp", "libnvjpeg"}) {
    if (name.starts_with(prefix)) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  }
  return 0;
}

}  // namespace

std::vector<std::string> loaded_nvidia_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(note_if_nvidias, &names);
  return names;
}

}  // namespace warpgrind::attach
