#include "report/source_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/characters.h"
#include "support/code_text.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/front.h"

namespace warpgrind {
namespace {

constexpr off_t max_source_bytes = 64 << 20;

std::string absolute_path(std::string_view path) {
  const std::string whole = path.starts_with('/') ? std::string(path) : current_directory() + '/' + std::string(path);
  const std::string normal = std::filesystem::path(whole).lexically_normal();
  // Only the file system knows where `..` leads from a linked folder.
  const std::string real = contains(whole, "/../") ? real_path(whole) : "";
  return real.empty() || real == real_path(normal) ? normal : real;
}

}  // namespace

const std::vector<std::string>& SourceFiles::lines(const std::string& path) {
  const auto [known, is_new] = lines_.try_emplace(path);
  struct stat status{};
  if (is_new && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= max_source_bytes) {
    const std::string text = text_of_file(read_file(path).value_or(""));
    for (const std::string_view line : split(text, '\n')) known->second.emplace_back(line);
  }
  return known->second;
}

const std::vector<std::string>& SourceFiles::code_lines(const std::string& path) {
  const auto [known, is_new] = code_lines_.try_emplace(path);
  if (!is_new) return known->second;
  std::string text;
  for (const std::string& line : lines(path)) text += line + '\n';
  const std::string code = code_only(text);
  for (const std::string_view line : split(code, '\n')) known->second.emplace_back(line);
  return known->second;
}

bool SourceFiles::is_third_party(const Frame& frame, const std::string& source) {
  constexpr std::string_view usual_folders =
      "vendor vendored third_party thirdparty 3rdparty external externals extern deps submodules contrib";
  if (source.empty() || frame.file == source) return false;
  const std::string header = absolute_path(frame.file);
  const std::string own = absolute_path(source);
  for (std::string folder(folder_of(header)); folder.size() > 1; folder = folder_of(folder)) {
    const bool holds_source = own.starts_with(folder + '/');
    if (!holds_source && find_word(usual_folders, file_name_of(folder)) != std::string::npos) return true;
    for (const std::string& line : contains(frame.function, "::") ? code_lines(source) : std::vector<std::string>()) {
      const size_t open = line.find('<');
      if (!trimmed(line).starts_with('#') || !contains(line, "include") || open == std::string::npos) continue;
      const std::string name = line.substr(open + 1, line.find('>') - open - 1);
      const std::string root = contains(name, "/") ? folder + '/' + name.substr(0, name.find('/') + 1) : folder + '/';
      if (header.starts_with(root) && !own.starts_with(root) && access((folder + '/' + name).c_str(), F_OK) == 0)
        return true;
    }
    if (holds_source) break;
  }
  return false;
}

bool SourceFiles::is_users(const std::string& path) {
  const std::string_view name = file_name_of(path);
  if (name.empty() || name.starts_with("tmpxft_") || name.starts_with('<') || name.ends_with(".stub.c")) return false;
  return !is_in_library(std::string(folder_of(absolute_path(path))));
}

bool SourceFiles::is_in_library(const std::string& folder) {
  if (folder == "/" || folder == ".") return false;
  if (const auto known = library_folders_.find(folder); known != library_folders_.end()) return known->second;
  constexpr std::array system_endings = {"/usr/include", "/usr/local/include", "/lib/gcc",       "/include/c++",
                                         "/_deps",       "/site-packages",     "/dist-packages", "/warpgrind/python"};
  const auto holds = [&](const char* file) { return access((folder + file).c_str(), F_OK) == 0; };
  const bool found = std::ranges::any_of(system_endings, [&](const char* end) { return folder.ends_with(end); }) ||
                     holds("/cuda_runtime_api.h") || holds("/thrust/version.h") || holds("/link.stub") ||
                     holds("/asyncio/__init__.py") || holds(("/" + std::string(generated_marker)).c_str()) ||
                     is_in_library(std::string(folder_of(folder)));
  return library_folders_[folder] = found;
}

std::string display_path(std::string_view path) {
  if (path.empty()) return {};
  const std::string here = current_directory() + '/';
  const std::string absolute = absolute_path(path_with_escapes_undone(path));
  return absolute.starts_with(here) ? absolute.substr(here.size()) : absolute;
}

}  // namespace warpgrind
