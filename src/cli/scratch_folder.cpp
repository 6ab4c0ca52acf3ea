#include "cli/scratch_folder.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

std::runtime_error cannot_make_in(std::string_view folder) {
  return std::runtime_error(fmt::format("cannot make a temporary folder in {}: {}", folder, std::strerror(errno)));
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string parent = real_path(std::string(environment_value("TMPDIR")));
  // nvcc hands the names of its temporary files to a shell.
  if (parent.empty() || join_words({parent}) != parent || contains(parent, ",") || valid_utf8(parent) != parent)
    parent = "/tmp";
  path_ = parent + "/warpgrind-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw cannot_make_in(parent);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::make_subfolder(const std::string& name) const {
  std::string folder = path_ + '/' + name;
  if (mkdir(folder.c_str(), 0700) != 0) throw cannot_make_in(path_);
  return folder;
}

}  // namespace warpgrind
